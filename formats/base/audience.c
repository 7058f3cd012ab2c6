/* Intersects the permissions of files. */
#include "formats/base/audience.h"

void audience_narrow(struct audience *audience, const struct stat *status)
{
    mode_t needed = S_ISDIR(status->st_mode) ? S_IXGRP | S_IXOTH : S_IRGRP | S_IROTH;
    bool has_name = status->st_nlink > 0;
    mode_t granted = has_name ? status->st_mode & needed : 0;
    if (granted == needed)
        return;
    if (!audience->is_limited)
        *audience = (struct audience){true, true, true, status->st_uid, status->st_gid};
    audience->has_owner &= has_name && audience->owner == status->st_uid;
    audience->has_group &= (granted & S_IRWXG) && audience->group == status->st_gid;
}

mode_t audience_allowed_mode(const struct audience *audience, const struct stat *status)
{
    if (!audience->is_limited)
        return status->st_mode;
    bool keeps_group = audience->has_group && audience->group == status->st_gid;
    return status->st_mode & ~(mode_t)(keeps_group ? S_IRWXO : S_IRWXG | S_IRWXO);
}
