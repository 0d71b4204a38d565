add_room(openscop USES schedule TEST_USES recover)
