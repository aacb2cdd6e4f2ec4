/* SPDX-License-Identifier: MIT */
#include "formats/read/input.h"

#include <iconv.h>
#include <math.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* Real profiles shrink 5 to 100 times. */
enum { MOST_SHRINKING = 250, ALWAYS_INFLATED_BYTES = 256 << 20, STEP_BYTES = 1 << 30, GZIP_OR_ZLIB = 32 + MAX_WBITS };

/* Unlike ipro_grow it leaves the new room untouched. */
static bool make_room(struct ipro_bytes *bytes, size_t room)
{
    char *moved = realloc(bytes->start, room + 1);
    if (moved)
        bytes->start = ipro_prefer_large_pages(moved);
    return moved;
}

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

int ipro_input_load(struct ipro_input *input, int fd, size_t expected)
{
    struct ipro_bytes *bytes = &input->bytes;
    for (size_t room = 0; bytes->size <= IPRO_MAX_INPUT_BYTES && expected <= IPRO_MAX_INPUT_BYTES;) {
        if (bytes->size == room && !make_room(bytes, room = room ? 2 * room : expected + 4096))
            return ipro_fail(input->error, ENOMEM, NULL, "cannot read %s", input->path);
        ssize_t count = read(fd, bytes->start + bytes->size, smaller(room - bytes->size, STEP_BYTES));
        if (count < 0 && errno != EINTR)
            return ipro_fail(input->error, errno, NULL, "cannot read %s", input->path);
        bytes->size += count > 0 ? (size_t)count : 0;
        bytes->start[bytes->size] = '\0';
        if (count == 0)
            return 0;
    }
    return ipro_too_much(input, "GiB", IPRO_MAX_INPUT_BYTES >> 30);
}

bool ipro_is_gzip(const void *bytes, size_t size)
{
    return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

int ipro_input_inflate(const struct ipro_input *input, const void *packed, size_t size, size_t offset,
                       struct ipro_bytes *plain)
{
    size_t limit = smaller(size * MOST_SHRINKING + ALWAYS_INFLATED_BYTES, IPRO_MAX_INPUT_BYTES), room = 0, used = 0;
    z_stream stream = {0};
    int status = inflateInit2(&stream, GZIP_OR_ZLIB);
    *plain = (struct ipro_bytes){0};
    while (status == Z_OK && plain->size <= limit) {
        if (plain->size == room && !make_room(plain, room = smaller(2 * room + 4 * size + 64, limit + 1))) {
            status = Z_MEM_ERROR;
            break;
        }
        stream.next_in = (Bytef *)packed + used;
        stream.avail_in = (uInt)smaller(size - used, STEP_BYTES);
        stream.next_out = (Bytef *)plain->start + plain->size;
        stream.avail_out = (uInt)smaller(room - plain->size, STEP_BYTES);
        status = inflate(&stream, Z_NO_FLUSH);
        used = (size_t)(stream.next_in - (const Bytef *)packed);
        plain->size = (size_t)((char *)stream.next_out - plain->start);
        plain->start[plain->size] = '\0';
        if (status == Z_STREAM_END && ipro_is_gzip(stream.next_in, size - used))
            status = inflateReset(&stream);
    }
    const char *cause = stream.msg ? stream.msg : zError(status);
    int result = plain->size > limit      ? ipro_refuse(input->error, "if it is a real profile, unpack it first",
                                                        "%s unpacks to more than the limit of %zu MiB for its size",
                                                        input->path, limit >> 20)
                 : status == Z_STREAM_END ? 0
                 : status == Z_BUF_ERROR  ? ipro_bad_byte(input, offset + used, "the compressed data is cut short")
                                          : ipro_bad_byte(input, offset + used, "cannot be unpacked: %s", cause);
    inflateEnd(&stream);
    if (result != 0) {
        free(plain->start);
        *plain = (struct ipro_bytes){0};
    }
    return result;
}

static int narrow_utf16(struct ipro_input *input)
{
    char *from = input->bytes.start, *text = ipro_alloc(2 * input->bytes.size + 1, 1), *to = text;
    size_t left = input->bytes.size, room = 2 * left;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool is_converted = converter != (iconv_t)-1 && iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    if (converter != (iconv_t)-1)
        iconv_close(converter);
    size_t offset = input->bytes.size - left;
    free(input->bytes.start);
    input->bytes = (struct ipro_bytes){text, (size_t)(to - text)};
    return is_converted ? 0 : ipro_bad_byte(input, offset, "this is not UTF-16, though the file starts so");
}

int ipro_input_decode(struct ipro_input *input)
{
    static const char mark[] = "\xef\xbb\xbf";
    struct ipro_bytes *bytes = &input->bytes;
    int result = ipro_after(bytes->start, "\xff\xfe") || ipro_after(bytes->start, "\xfe\xff") ? narrow_utf16(input) : 0;
    if (ipro_after(bytes->start, mark))
        memmove(bytes->start, bytes->start + strlen(mark), (bytes->size -= strlen(mark)) + 1);
    if (!memchr(bytes->start, '\n', bytes->size))
        for (char *at = bytes->start; (at = strchr(at, '\r'));)
            *at = '\n';
    return result;
}

char *ipro_input_line(struct ipro_input *input, size_t *length)
{
    while (input->position < input->bytes.size) {
        char *start = input->bytes.start + input->position, *end = strchrnul(start, '\n');
        input->position = (size_t)(end + 1 - input->bytes.start);
        input->line++;
        while (end > start && (end[-1] == ' ' || end[-1] == '\r' || end[-1] == '\t'))
            end--;
        *end = '\0';
        if (length)
            *length = (size_t)(end - start);
        if (end > start)
            return start;
    }
    return NULL;
}

void ipro_input_skip(struct ipro_input *input)
{
    if (input->skipped_lines++ == 0)
        input->first_skipped_line = input->line;
}

static size_t head_size(const struct ipro_input *input)
{
    return smaller(input->bytes.size, IPRO_INPUT_HEAD_BYTES);
}

bool ipro_input_starts_with(const struct ipro_input *input, const char *text)
{
    return ipro_after(input->bytes.start + strspn(input->bytes.start, " \t\r\n"), text);
}

bool ipro_input_head_has(const struct ipro_input *input, const char *text)
{
    return memmem(input->bytes.start, head_size(input), text, strlen(text));
}

bool ipro_input_has_line(const struct ipro_input *input, const char *start)
{
    char *later = ipro_format("\n%s", start);
    bool is_found = ipro_input_starts_with(input, start) || ipro_input_head_has(input, later);
    free(later);
    return is_found;
}

struct ipro_input ipro_input_head(const struct ipro_input *input)
{
    size_t size = (size_t)(strchrnul(input->bytes.start + head_size(input), '\n') - input->bytes.start);
    return (struct ipro_input){.bytes = {memcpy(ipro_alloc(size + 1, 1), input->bytes.start, size), size}};
}

void ipro_input_blame(const struct ipro_input *input, const char *unit, size_t place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = ipro_vformat(format, arguments);
    va_end(arguments);
    ipro_error_set(input->error, 0, "the file is cut or damaged; copy it again, or repeat its run", "%s, %s %zu: %s",
                   input->path, unit, place, cause);
    free(cause);
}

bool ipro_scan_hex(char **text, uint64_t *number)
{
    char *at = *text;
    uint64_t sum = 0;
    for (;; at++) {
        unsigned digit = (unsigned)(*at - '0'), letter = (unsigned)((*at | ' ') - 'a');
        if (digit > 9 && letter > 5)
            break;
        if (sum >> 60)
            return false;
        sum = sum << 4 | (digit > 9 ? letter + 10 : digit);
    }
    if (at == *text)
        return false;
    *number = sum;
    *text = at;
    return true;
}

/* Up to 15 digits, one division is exact, and several times quicker than strtod. */
static bool scan_plain_real(char **text, double *number)
{
    enum { EXACT_DIGITS = 15 };
    char *at = *text;
    uint64_t digits = 0, scale = 1;
    for (; (unsigned)(*at - '0') < 10 && at - *text <= EXACT_DIGITS; at++)
        digits = 10 * digits + (unsigned)(*at - '0');
    if (at == *text)
        return false;
    if (*at == '.')
        for (at++; (unsigned)(*at - '0') < 10 && at - *text <= EXACT_DIGITS; at++, scale *= 10)
            digits = 10 * digits + (unsigned)(*at - '0');
    while (*at == '0' && scale > 1) /* as after a large whole number, from %f */
        at++;
    if ((unsigned)(*at - '0') < 10 || *at == 'e' || *at == 'E' || digits >> 53)
        return false;
    *number = (double)digits / (double)scale;
    *text = at;
    return true;
}

bool ipro_scan_real(char **text, double *number)
{
    char *end;
    if (scan_plain_real(text, number))
        return true;
    double value = strtod(*text, &end);
    if (end == *text || !isfinite(value))
        return false;
    *number = value;
    *text = end;
    return true;
}

bool ipro_parse_real(const char *text, double *number)
{
    char *at = ipro_skip_blanks((char *)text);
    return ipro_scan_real(&at, number) && !*ipro_skip_blanks(at);
}

uint64_t ipro_word_at(const void *bytes, size_t size, bool is_big_endian)
{
    uint64_t word = 0;
    for (size_t i = 0; i < size; i++)
        word = word << 8 | ((const uint8_t *)bytes)[is_big_endian ? i : size - 1 - i];
    return word;
}
