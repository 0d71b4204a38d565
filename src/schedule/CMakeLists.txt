add_room(schedule USES analysis TEST_USES frontend)
