add_room(triton USES codegen LIBRARIES ${CMAKE_DL_LIBS})
embed_text(lw_triton engine ../codegen/runtime/system.h ../codegen/runtime/kernels.h)
embed_text(lw_triton instance runtime/launch_record.h runtime/instance.h)
embed_text(lw_triton lane_functions runtime/lane_functions.h)

# Launches run on OpenMP's threads, which PyTorch shares.
target_link_options(lw_triton INTERFACE -fopenmp)
set_source_files_properties(launch.cpp PROPERTIES COMPILE_OPTIONS -fopenmp SKIP_PRECOMPILE_HEADERS ON)
