/* Stands in for the POSIX header, which MinGW lacks. This fnmatch supports no flags. */
#ifndef TOOLS_PLATFORM_WINDOWS_FNMATCH_H
#define TOOLS_PLATFORM_WINDOWS_FNMATCH_H

int fnmatch(const char *glob, const char *text, int flags);

#endif
