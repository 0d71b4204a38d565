add_room(measure USES codegen LIBRARIES nlohmann_json::nlohmann_json)
