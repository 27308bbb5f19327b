/* Converts the JVM's modified UTF-8, which has surrogate pairs and a two-byte NUL, to standard
 * UTF-8. Any thread may call it. */
#ifndef BINDINGS_JAVA_TEXT_H
#define BINDINGS_JAVA_TEXT_H

/* Returns text that the caller must free, or NULL without memory. A NUL or half a surrogate pair
 * becomes U+FFFD. */
char *text_from_java(const char *modified);

#endif
