/* The report's markup, style and code, which the build makes of page/ and vendor/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_PAGE_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_PAGE_H

/* Terminated text that stops short of the end of the body. */
extern const unsigned char HTML_PAGE[];

#endif
