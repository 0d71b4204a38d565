find_package(SQLite3 REQUIRED)
add_room(store USES schedule LIBRARIES SQLite::SQLite3 nlohmann_json::nlohmann_json)
