find_package(Clang 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

# Clang's static libraries ask for the shared libLLVM, which takes 30 ms to load and exports its
# own copy of isl. Give them LLVM's static libraries instead.
llvm_map_components_to_libnames(llvm_libraries frontendopenmp frontenddriver frontendhlsl option
                                profiledata windowsdriver)
foreach(library APINotes AST ASTMatchers Analysis Basic Driver Edit Frontend Lex Parse Sema
                Serialization Support)
  get_target_property(needs clang${library} INTERFACE_LINK_LIBRARIES)
  list(REMOVE_ITEM needs LLVM)
  set_target_properties(clang${library} PROPERTIES
                        INTERFACE_LINK_LIBRARIES "${needs};${llvm_libraries}")
endforeach()

add_room(frontend USES ir LIBRARIES clangFrontend)
target_include_directories(lw_frontend SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS})
set(CLANG_RESOURCES ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR} CACHE INTERNAL "")
target_compile_definitions(lw_frontend PRIVATE CLANG_RESOURCES="${CLANG_RESOURCES}")
# gcc 12 finds false null pointers in Clang's inlined lazy pointers.
target_compile_options(lw_frontend PRIVATE -Wno-nonnull)
target_link_options(lw_frontend INTERFACE LINKER:--as-needed LINKER:--gc-sections)

find_program(LLD ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
if(LLD)
  target_link_options(lw_frontend INTERFACE -B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld)
endif()
