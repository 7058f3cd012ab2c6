/* Build ids as text. */
#include "formats/base/build_id.h"

#include "formats/base/text.h"

bool build_id_read(struct cursor *in, struct build_id *id)
{
    *id = (struct build_id){0};
    while (cursor_left(in) && hex_digit_value(in->at[0]) >= 0) {
        int high = hex_digit_value(cursor_u8(in));
        int low = hex_digit_value(cursor_u8(in));
        if (low < 0 || id->size == BUILD_ID_MAX_SIZE)
            return false;
        id->data[id->size++] = (uint8_t)((unsigned)high << 4 | (unsigned)low);
    }
    return id->size > 0;
}
