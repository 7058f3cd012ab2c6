/* Lines and inline frames for a Mach-O image that has no dSYM, from the object files that its debug map
 * names. */
#pragma once

#include "formats/macho/macho.h"
#include "libsym/native/modules.h"

struct debug_map;

/* Sets `*map` to NULL if the image has none. The image must outlive it. False when memory runs out. */
bool debug_map_open(struct debug_map **map, const struct macho_image *image);

/* Notes where each object may be, and opens none. */
void debug_map_seek(struct debug_map *map, struct finder *finder, const struct binary *binary);

/* Takes the archive that debug_map_pack made, which must outlive the map. False when memory runs out. */
bool debug_map_unpack(struct debug_map *map, struct bytes archive);

/* As a symbol source's find_frames. */
bool debug_map_find_frames(struct debug_map *map, struct binary *binary, const struct source_query *query);

/* An archive of the objects that have lent lines so far, which lasts as long as the map. Empty if there are
 * none. */
struct bytes debug_map_pack(struct debug_map *map, struct report *report);

/* Makes that archive the binary's BINARY_SUPPLEMENT, for a bundle. Does nothing for a binary without a map.
 */
void macho_gather_objects(struct binary *binary, struct report *report);

void debug_map_close(struct debug_map *map);
