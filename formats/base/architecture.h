/* The processor families that need code of their own. */
#pragma once

enum architecture {
    ARCHITECTURE_OTHER,
    ARCHITECTURE_X86_64,
    ARCHITECTURE_AARCH64,
};
