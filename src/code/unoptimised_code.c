/* SPDX-License-Identifier: MIT */
/* Tells -O0 from a function's x86-64 code. Such code keeps every variable in the frame, from the first instruction on.
 * Bytes are matched and not decoded, so several signs must agree, and a doubt counts as optimised. */
#include "code/symbols.h"

#include "base/memory.h"

#include <string.h>

enum { MOST_BYTES_FOR_EACH_ACCESS = 24, MOST_BYTES = 1 << 16 };

struct code {
    const uint8_t *bytes;
    size_t size;
};

/* Steps over an instruction that starts with `opcode`, if that comes next. */
static bool take(struct code *code, const char *opcode, size_t operand_bytes)
{
    size_t size = strlen(opcode) + operand_bytes;
    if (code->size < size || memcmp(code->bytes, opcode, strlen(opcode)) != 0)
        return false;
    *code = (struct code){code->bytes + size, code->size - size};
    return true;
}

/* An optimiser that is short of registers saves r12 to r15 here, before it spills anything. */
static bool take_prologue(struct code *code)
{
    take(code, "\xf3\x0f\x1e\xfa", 0);      /* endbr64 */
    if (!take(code, "\x55\x48\x89\xe5", 0)) /* push %rbp; mov %rsp, %rbp */
        return false;
    take(code, "\x53", 0); /* push %rbx */
    if (!take(code, "\x48\x83\xec", 1) && !take(code, "\x48\x81\xec", 4))
        take(code, "\x48\x83\xc4\x80", 0); /* each lowers %rsp */
    return true;
}

/* Whether the ModRM byte at `at` is that of a place below %rbp. */
static bool is_local(struct code code, size_t at)
{
    int form = at < code.size ? code.bytes[at] & 0xc7 : 0;
    size_t sign_at = at + (form == 0x45 ? 1 : 4);
    return (form == 0x45 || form == 0x85) && sign_at < code.size && code.bytes[sign_at] >= (form == 0x45 ? 0x80 : 0xff);
}

/* Steps over an operand, and gives the size of its ModRM byte and offset; 0 if it is not a local's. */
static size_t take_local(struct code *code, size_t immediate_bytes)
{
    size_t size = !is_local(*code, 0) ? 0 : (code->bytes[0] & 0xc7) == 0x45 ? 2 : 5;
    return size && take(code, "", size + immediate_bytes) ? size : 0;
}

static bool take_store(struct code *code)
{
    static const char *const stores[] = {"\x89",         "\x48\x89",     "\x44\x89", "\x4c\x89",
                                         "\xf2\x0f\x11", "\xf3\x0f\x11", "\xc7",     "\x48\xc7"};
    for (size_t i = 0; i < IPRO_COUNT_OF(stores); i++) {
        struct code rest = *code;
        if (take(&rest, stores[i], 0) && take_local(&rest, strchr(stores[i], '\xc7') ? 4 : 0)) {
            *code = rest;
            return true;
        }
    }
    return false;
}

/* Whether it goes on by reading the frame, or by jumping to a loop's test, with its arguments still in registers. */
static bool forgets_its_registers(struct code code)
{
    static const char *const reads[] = {"\x8b", "\x48\x8b", "\x83", "\x48\x83", "\xf2\x0f\x10", "\xf3\x0f\x10"};
    for (size_t i = 0; i < IPRO_COUNT_OF(reads); i++) {
        struct code rest = code;
        if (take(&rest, reads[i], 0) && is_local(rest, 0))
            return true;
    }
    return take(&code, "\xeb", 1) || take(&code, "\xe9", 4);
}

/* An optimiser, too, stores an argument that is volatile or whose address is taken. That shows in a later use. */
static bool spills_needlessly(struct code code)
{
    enum { REGISTER_BITS = 0x38, RDI = 0x38, XMM0 = 0, MOV = 0x89, MOVSD = 0x11, LEA = 0x8d };
    bool is_integer = take(&code, "\x89", 0) || take(&code, "\x48\x89", 0);
    if (!is_integer && !take(&code, "\xf2\x0f\x11", 0) && !take(&code, "\xf3\x0f\x11", 0))
        return false;
    const uint8_t *slot = code.bytes;
    size_t size = take_local(&code, 0);
    if (!size || (slot[0] & REGISTER_BITS) != (is_integer ? RDI : XMM0))
        return false;
    while (take_store(&code))
        continue;
    for (size_t at = 0; at + size < code.size; at++) {
        const uint8_t *bytes = code.bytes + at;
        if ((bytes[0] == MOV || bytes[0] == MOVSD || bytes[0] == LEA) && is_local(code, at + 1) &&
            memcmp(bytes + 2, slot + 1, size - 1) == 0)
            return false;
    }
    return forgets_its_registers(code);
}

/* Steps over "add $1, %rax" and the store of the sum in a local, and gives that one's offset, or 0. */
static uint8_t take_increment(struct code *code)
{
    bool is_there = take(code, "\x83\xc0\x01\x89\x45", 1) || take(code, "\x83\xc0\x01\x48\x89\x45", 1);
    return is_there ? code->bytes[-1] : 0;
}

/* GCC sets a loop's counter and jumps to the test, and later adds to it in place. Clang adds, and jumps back. */
static bool counts_in_frame(struct code code)
{
    bool is_set_before_jump[UINT8_MAX + 1] = {0};
    for (; code.size > 0; take(&code, "", 1)) {
        struct code set = code, add = code, increment = code;
        if ((take(&set, "\xc7\x45", 5) || take(&set, "\x89\x45", 1)) &&
            (take(&set, "\xeb", 1) || take(&set, "\xe9", 4)))
            is_set_before_jump[code.bytes[2]] = true;
        if (take(&add, "\x83\x45", 2) && code.bytes[3] == 1 && is_set_before_jump[code.bytes[2]])
            return true;
        if (take_increment(&increment) && take(&increment, "\xe9", 4))
            return true;
    }
    return false;
}

/* Such a loop lives in the frame at any level. GCC reads the counter back at once; Clang adds in place and jumps back.
 */
static bool has_volatile_counter(struct code code)
{
    for (; code.size > 0; take(&code, "", 1)) {
        struct code by_gcc = code, by_clang = code;
        uint8_t offset = take_increment(&by_gcc);
        if (offset && (take(&by_gcc, "\x8b", 2) || take(&by_gcc, "\x48\x8b", 2)) && by_gcc.bytes[-1] == offset)
            return true;
        if ((take(&by_clang, "\x83\x45", 2) || take(&by_clang, "\xff\x45", 1)) && take(&by_clang, "\xeb", 1) &&
            by_clang.bytes[-1] >= 0x80)
            return true;
    }
    return false;
}

/* How gfortran ends a DO loop: setg %al; movzbl %al, %eax; test %eax, %eax. */
static bool tests_its_own_flag(struct code code)
{
    static const char test[] = "\x0f\x9f\xc0\x0f\xb6\xc0\x85\xc0";
    return memmem(code.bytes, code.size, test, strlen(test));
}

static bool lives_in_frame(struct code code)
{
    static const uint8_t opcodes[] = {0x8b, 0x89, 0xc7, 0x10, 0x11, 0x3b, 0x83, 0x63, 0x01, 0x03, 0x8d};
    size_t accesses = 0, loads = 0;
    for (size_t at = 0; at + 1 < code.size; at++) {
        bool is_access = memchr(opcodes, code.bytes[at], sizeof opcodes) && is_local(code, at + 1);
        accesses += is_access;
        loads += is_access && (code.bytes[at] == 0x8b || code.bytes[at] == 0x10);
    }
    return loads > 0 && accesses * MOST_BYTES_FOR_EACH_ACCESS >= code.size;
}

/* Loops are aligned with long no-ops, and registers are cleared with xor. */
static bool has_marks_of_an_optimiser(struct code code)
{
    static const char *const marks[] = {"\x0f\x1f", "\x31\xdb", "\x31\xff", "\x31\xf6",
                                        "\x45\x31", "\x31\xd2", "\x31\xc9"};
    for (size_t i = 0; i < IPRO_COUNT_OF(marks); i++)
        if (memmem(code.bytes, code.size, marks[i], strlen(marks[i])))
            return true;
    return false;
}

static struct code code_of(Elf *elf, const struct ipro_symbol *symbol)
{
    GElf_Ehdr file_header;
    GElf_Shdr header;
    const Elf_Data *text = elf_getdata(ipro_elf_section(elf, ".text", &header), NULL);
    if (!text || !text->d_buf || !gelf_getehdr(elf, &file_header) || file_header.e_machine != EM_X86_64)
        return (struct code){0};
    uint64_t offset = symbol->start - header.sh_addr, size = symbol->end - symbol->start;
    if (offset >= text->d_size || size > text->d_size - offset || size > MOST_BYTES)
        return (struct code){0};
    return (struct code){(const uint8_t *)text->d_buf + offset, size};
}

bool ipro_symbol_looks_unoptimised(Elf *elf, const struct ipro_symbol *symbol)
{
    struct code code = code_of(elf, symbol);
    return take_prologue(&code) && lives_in_frame(code) && !has_marks_of_an_optimiser(code) &&
           (tests_its_own_flag(code) ||
            ((spills_needlessly(code) || counts_in_frame(code)) && !has_volatile_counter(code)));
}
