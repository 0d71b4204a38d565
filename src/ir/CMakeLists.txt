add_room(ir USES support LIBRARIES nlohmann_json::nlohmann_json)
