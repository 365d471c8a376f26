/* libclc's SPIR-V, as read-only data. Its pages are not even read from disk unless a module needs them. */

__asm__(".pushsection .rodata\n"
        ".balign 4\n"
        ".globl spvl_library_words, spvl_library_end\n"
        ".hidden spvl_library_words, spvl_library_end\n"
        "spvl_library_words:\n"
        ".incbin \"" SPVL_LIBCLC "\"\n"
        "spvl_library_end:\n"
        ".popsection\n");
