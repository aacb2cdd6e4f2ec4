/* SPDX-License-Identifier: MIT */
#include "runtime/heap/callers.h"

#include "runtime/kernel.h"
#include "runtime/spool_writer.h"
#include "runtime/stack_tree.h"

enum { MOST_REPLACED_FRAMES = 4, LAST_NEW_STACK_AT_BYTES = IPRO_SPOOL_MAX_BYTES / 4 };

static uint32_t child_of(uint32_t parent, uint64_t frame)
{
    return ipro_tree_child(
        parent, frame, atomic_load_explicit(&ipro_spool->used_bytes, memory_order_relaxed) < LAST_NEW_STACK_AT_BYTES);
}

static uint32_t store(const uint64_t *frames, size_t depth)
{
    uint32_t cell = 0;
    while (depth > 0 && (cell = child_of(cell, frames[--depth])) != 0)
        ;
    return cell;
}

/* For signal handlers, generated code, realigned stacks and very deep ones. */
static uint32_t walk_slowly(struct ipro_walker *walker, const struct ipro_caller *caller)
{
    ipro_registers_at_call(&walker->unwinder.start, caller->pc - 1, caller->sp, caller->fp);
    uint32_t cell = store(walker->frames, ipro_walker_join_teams(walker, ipro_walker_walk(walker)));
    if (cell)
        return cell;
    ipro_spool_count_loss(IPRO_LOST_HEAP_STACKS);
    return ipro_tree_stack((uint64_t[]){walker->frames[0], IPRO_FRAME_INCOMPLETE}, 2, true);
}

static void follow_team(struct ipro_callers *callers)
{
    const struct ipro_membership *team = &ipro_this_member.as_worker;
    uint32_t cell = 0;
    if (ipro_membership_lasts(team)) {
        if (team->team == callers->team.team && team->serial == callers->team.serial)
            return;
        uint64_t *frames = callers->walker.frames;
        frames[0] = frames[1] = 0; /* a leaf, and a root to be replaced */
        size_t depth = ipro_walker_join_teams(&callers->walker, 2);
        cell = frames[1] ? store(frames + 1, depth - 1) : 0;
        callers->team = *team;
    }
    if (cell != callers->team_cell)
        callers->known_count = 0;
    callers->team_cell = cell;
}

static const struct ipro_quick_rule *rule_at(struct ipro_callers *callers, uint64_t pc)
{
    struct ipro_quick_rule *entry = &callers->rules[(pc ^ pc >> IPRO_QUICK_RULE_BITS) % (1 << IPRO_QUICK_RULE_BITS)];
    if (__builtin_expect(entry->pc != pc || entry->generation != callers->generation, 0)) {
        entry->rule = ipro_unwind_short_rule(ipro_walker_unwinder(&callers->walker), pc, &entry->frame);
        entry->pc = pc;
        entry->generation = callers->generation;
    }
    return entry;
}

static bool read_stack(struct ipro_callers *callers, uint64_t address, uint64_t *word)
{
    uint64_t page = address / IPRO_SMALLEST_PAGE_BYTES + 1, *known = &callers->readable_pages[page % IPRO_QUICK_PAGES];
    if (__builtin_expect(*known != page || address % sizeof *word != 0, 0)) {
        if (!ipro_is_readable(address))
            return false;
        *known = page;
    }
    *word = *(const uint64_t *)address;
    return true;
}

static uint64_t callers_sp(struct ipro_caller at, union ipro_short_rule rule)
{
    return (rule.from_fp ? at.fp : at.sp) + rule.cfa_offset;
}

/* Whether the walk has reached the last of `*count` known frames. Takes off those that it cannot reach any more.
 * The checks go outwards, so they read nothing that a walk would not. */
static bool has_joined(const struct ipro_callers *callers, struct ipro_caller at, size_t *count)
{
    while (*count > 0 && callers->known[*count - 1].at.sp < at.sp)
        --*count;
    if (*count == 0)
        return false;
    const struct ipro_known_frame *known = &callers->known[*count - 1];
    if (known->at.sp != at.sp || known->at.pc != at.pc || (known->needs_fp && known->at.fp != at.fp))
        return false;
    size_t left = known->check_count;
    while (left > 0 && *callers->checks[left - 1].at == callers->checks[left - 1].value)
        left--;
    while (left > 0 && callers->known[*count - 1].check_count >= left) /* a root has none */
        --*count;
    return left == 0;
}

static bool remember(struct ipro_callers *callers, const struct ipro_fresh_frame *fresh)
{
    static const struct ipro_known_frame above_root = {.is_replaced = true};
    size_t index = callers->known_count;
    const struct ipro_known_frame *outer = index > 0 ? &callers->known[index - 1] : &above_root;
    struct ipro_known_frame *known = &callers->known[index];
    union ipro_short_rule rule = fresh->rule;
    uint16_t count = outer->check_count;
    if (!rule.is_root) {
        uint64_t sp = callers_sp(fresh->at, rule);
        const uint64_t *pc_at = (const uint64_t *)(sp + (uint64_t)rule.return_offset);
        if (rule.fp_offset && outer->needs_fp)
            callers->checks[count++] =
                (struct ipro_check){(const uint64_t *)(sp + (uint64_t)rule.fp_offset), outer->at.fp};
        callers->checks[count++] = (struct ipro_check){pc_at, *pc_at};
    }
    known->at = fresh->at;
    known->check_count = count;
    known->needs_fp = rule.from_fp || (!rule.fp_offset && outer->needs_fp);
    known->module = ipro_frame_module(fresh->frame);
    known->site_key = 0;
    known->is_replaced = callers->team_cell && outer->is_replaced && index < MOST_REPLACED_FRAMES &&
                         known->module == callers->known[0].module;
    known->cell = known->is_replaced ? callers->team_cell : child_of(outer->cell, fresh->frame);
    callers->known_count += known->cell != 0;
    return known->cell;
}

static bool walk_quickly(struct ipro_callers *callers, struct ipro_caller at)
{
    size_t count = callers->known_count, fresh = 0;
    while (!has_joined(callers, at, &count)) {
        const struct ipro_quick_rule *entry = rule_at(callers, at.pc);
        union ipro_short_rule rule = entry->rule;
        if (!rule.is_set || fresh == IPRO_QUICK_FRAMES)
            return false;
        callers->fresh[fresh++] = (struct ipro_fresh_frame){at, rule, entry->frame};
        if (rule.is_root) {
            count = 0;
            break;
        }
        uint64_t sp = callers_sp(at, rule);
        if (sp <= at.sp || !read_stack(callers, sp + (uint64_t)rule.return_offset, &at.pc) ||
            (rule.fp_offset && !read_stack(callers, sp + (uint64_t)rule.fp_offset, &at.fp)))
            return false;
        at.pc = ipro_unwind_plain_address(at.pc);
        at.sp = sp;
    }
    if (count + fresh > IPRO_QUICK_FRAMES)
        return false;
    callers->known_count = count;
    while (fresh > 0)
        if (!remember(callers, &callers->fresh[--fresh]))
            return false;
    return true;
}

uint32_t ipro_callers_find_site(struct ipro_callers *callers, const struct ipro_caller *caller, uint64_t key)
{
    unsigned generation = atomic_load_explicit(&ipro_unload_generation, memory_order_relaxed);
    if (callers->generation != generation) {
        callers->generation = generation;
        callers->known_count = 0;
        callers->team.team = NULL;
    }
    follow_team(callers);
    struct ipro_caller at = {ipro_unwind_plain_address(caller->pc), caller->sp, caller->fp};
    if (!walk_quickly(callers, at)) {
        uint32_t stack = walk_slowly(&callers->walker, &at);
        return stack ? ipro_tree_child(stack, key, true) : 0;
    }
    struct ipro_known_frame *leaf = &callers->known[callers->known_count - 1];
    if (leaf->site_key != key) {
        leaf->site = ipro_tree_child(leaf->cell, key, true);
        leaf->site_key = leaf->site ? key : 0;
    }
    return leaf->site;
}
