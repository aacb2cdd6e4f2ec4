/* SPDX-License-Identifier: MIT */
/* What web/embed.cmake makes of the folder web/ when ipro is built. */
#ifndef IPRO_RENDER_ASSETS_H
#define IPRO_RENDER_ASSETS_H

/* Both end with a NUL. */
extern const unsigned char ipro_asset_style[], ipro_asset_script[];
extern const unsigned char ipro_asset_script_sha256[32];

#endif
