/* The markup, style and code of the HTML report. The build assembles them from page/ and vendor/,
 * and compiles the result into the library. For html.c. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_PAGE_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_PAGE_H

/* The text ends with a NUL. It stops before the end of the body, where html.c appends the data. */
extern const unsigned char HTML_PAGE[];

#endif
