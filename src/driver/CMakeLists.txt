add_room(driver USES frontend search LIBRARIES nlohmann_json::nlohmann_json)
