add_room(codegen USES schedule TEST_USES frontend plan measure)
embed_text(lw_codegen runtime runtime/records.h runtime/system.h runtime/guard.h runtime/choice.h
           runtime/observe.h runtime/verify.h runtime/hooks.h runtime/teams.h runtime/targets.h)
embed_text(lw_codegen vectors runtime/vectors.h)
embed_text(lw_codegen prelude runtime/kernels.h runtime/boxes.h)
