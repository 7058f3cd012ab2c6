/* The limits on what an input may ask of us, each well above real use. docs/limits.md says what happens past
 * each. */
#pragma once

#include <stdint.h>

enum {
    /* A perf record holds at most 64 KiB, so no real stack comes near this. */
    MOST_FRAMES = 16384,
    /* Each stack past that limit is built anew. After this many, fewer of their frames are kept. */
    MOST_REBUILT_STACKS = 4096,
    FRAMES_KEPT_LATER = 256,
    MOST_EVENTS = 16384,
    DEEPEST_JSON_TEXT = 256,       /* in a profile */
    DEEPEST_SLAB = 16,             /* of JSON, in a JSLB file */
    MOST_SLAB_PASSES = 16,         /* over that file, where a typed array is used in several places */
    LONGEST_SCRIPT_LINE = 1 << 20, /* in the text of `perf script` */
    LONGEST_NAME = 64 << 10,
    LONGEST_DEMANGLED_NAME = 16 << 10,
    MOST_COMPARED_ALIASES = 32, /* at one address */
    LONGEST_COMPARED_ALIAS = 256,
    DEEPEST_DWARF_SCOPE = 64, /* around a C++ function */
    MOST_LAMBDAS_A_LINE = 64,
    /* Parents that jdpy follows up from a process, to see whether it is in the family that it records. */
    MOST_GENERATIONS = 1024,
    /* In a Python process. The lists that hold these may be torn, and then loop. */
    MOST_INTERPRETERS = 4096,
    MOST_PYTHON_THREADS = 65536,
    MOST_PYTHON_FRAMES = 1 << 20,
    MOST_TASKS = 1 << 20,
    /* Of `jdpy dump --locals`. */
    MOST_SHOWN_LOCALS = 256, /* of one frame */
    MOST_SHOWN_CHARACTERS = 100,
    MOST_SHOWN_ITEMS = 10,
    DEEPEST_SHOWN_VALUE = 3,
    LONGEST_SHOWN_VALUE = 300, /* no item is begun after this many bytes */
    /* A symbolication request. cJSON takes many times its size in memory. */
    LARGEST_REQUEST = 64 << 20,
    DEEPEST_REQUEST = 16,
    LARGEST_SOURCE_FILE = 16 << 20,
    MOST_SOURCE_TEXT = 128 << 20,       /* in one profile */
    LARGEST_DISASSEMBLY = 1 << 20,      /* of code, in one request */
    MOST_MARKERS = 1 << 20,             /* of one file */
    MOST_KEPT_SAMPLE_BYTES = 512 << 20, /* of a compressed recording, between the passes */
    LARGEST_KALLSYMS = 512 << 20,
    LARGEST_MINI_DEBUG_INFO = 256 << 20,
    MOST_SEARCHED_SEGMENTS = 64,   /* for the symbols and stubs of an ELF file without sections */
    MOST_DWARF_ATTRIBUTES = 256,   /* of one entry */
    MOST_ABBREVIATION_PASSES = 16, /* over .debug_abbrev, for all units together */
    MOST_LIST_PASSES = 16, /* likewise over range lists, and over line programs to find their units' code */
    FREE_LIST_BYTES = 1 << 20, /* that may be read besides */
    DEEPEST_GO_INLINING = 256,
    MOST_GO_REGIONS = 64,   /* segments of an ELF file, or sections of a Mach-O file */
    MOST_GO_CANDIDATES = 8, /* for a Go function table, and for the module data of each */
    DEEPEST_BREAKPAD_INLINE = 1024,
    DEEPEST_GSYM_INLINE = 1024,
    MOST_GSYM_ALIASES = 16, /* entries that start at one address */
    MOST_GSYM_REGIONS = 64,
    MOST_INDEXED_FILES = 500000, /* below one --symbol-dir */
    MOST_MACHO_NAME_PASSES = 16, /* over a symbol table's text, for its stubs or its debug map */
    LONGEST_SELECTOR = 1024,
    MOST_OBJECT_CANDIDATES =
        1024, /* files and archive members that are tried for one object of a debug map */
    LONGEST_SERVER_SILENCE_SECONDS = 30,
    LONGEST_DOWNLOAD_SECONDS = 600,
    /* Code that a dump claims and does not hold, which jdfix fills with zeros: in one load, and in all. */
    LARGEST_ABSENT_CODE = 64 << 20,
    MOST_ABSENT_CODE = 1 << 30,
    /* The instructions that the functions of a JIT's module share, of which each gets a copy. */
    LONGEST_COPIED_CIE = 64,
};

/* For deriving an unwind rule: in a search from the code itself, and in one of a function that it calls. */
enum {
    MOST_DERIVING_STEPS = 32768,
    MOST_DERIVING_CALLS = 256,
    MOST_CALLEE_STEPS = 1024,
    MOST_CALLEE_CALLS = 16,
    MOST_WAITING_PATHS = 2048,
    MOST_KEPT_INSTRUCTIONS = 1 << 18, /* decoded, in one binary */
};

/* For compressed input. */
enum {
    LARGEST_WINDOW_LOG = 27, /* what zstd's highest level and `--long` use */
    FREE_EXPANSION = 256 << 20,
    LARGEST_RATIO = 8192,
    /* Each record costs its reader memory, and a real one has a time, which takes a byte or more. */
    FREE_RECORDS = 1 << 20,
    MOST_RECORDS_A_BYTE = 4,
};
#define LARGEST_CONTENTS (UINT64_C(256) << 30)

/* Code further than this from its image base is left out of an index. */
#define MOST_INDEXED_CODE (UINT64_C(1) << 32)

/* For files that the user did not name. Holes cost their maker nothing, and us as much as data. */
#define LARGEST_FOUND_FILE (UINT64_C(64) << 30)
#define MOST_HOLE_BYTES (UINT64_C(256) << 20)

/* Ends a name that was cut, since the start of one name can be the whole of another. */
#define CUT_MARK "..."
