/* Who may read all of some files, so that a copy of their contents is shown to nobody else. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* A zeroed one is everybody. */
struct audience {
    bool is_limited; /* to the user, and to these two */
    bool has_owner;
    bool has_group;
    uid_t owner;
    gid_t group;
};

/* Leaves only those who may also read this file, or enter this folder. `status` is as file_status gives it. A
 * file without a name, such as the copy of a pipe, is taken to be the user's alone. */
void audience_narrow(struct audience *audience, const struct stat *status);

/* Takes from the mode what it grants to a group or to others outside the audience. */
mode_t audience_allowed_mode(const struct audience *audience, const struct stat *status);

static inline bool audience_has_user(const struct audience *audience, uid_t user)
{
    return !audience->is_limited || (audience->has_owner && audience->owner == user);
}
