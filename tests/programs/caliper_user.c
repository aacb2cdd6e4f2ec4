/* SPDX-License-Identifier: MIT */
/* A C program written for Caliper. An argument is a configuration for its ConfigManager. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <stdio.h>
#include <unistd.h>

static void relax(void)
{
    CALI_MARK_FUNCTION_BEGIN;
    usleep(1000);
    CALI_MARK_FUNCTION_END;
}

int main(int argc, char **argv)
{
    CALI_MARK_FUNCTION_BEGIN;
    cali_set_global_int_byname("steps", 5);
    cali_ConfigManager manager;
    cali_ConfigManager_new(&manager);
    cali_ConfigManager_add(&manager, argc > 1 ? argv[1] : "");
    if (cali_ConfigManager_error(&manager)) {
        cali_SHROUD_array message;
        cali_ConfigManager_error_msg_bufferify(&manager, &message);
        printf("refused: %s\n", message.addr.ccharp);
        cali_SHROUD_memory_destructor(&message.cxx);
    }
    cali_ConfigManager_start(&manager);
    cali_set_global_string_byname("solver", "jacobi");

    CALI_MARK_PHASE_BEGIN("set up");
    CALI_WRAP_STATEMENT("read", printf("in %s\n", cali_get_current_region_or("nothing")));
    cali_begin_byname("no region");
    cali_end_byname("no region");
    CALI_MARK_PHASE_END("set up");

    CALI_MARK_LOOP_BEGIN(steps, "steps");
    for (int i = 0; i < 5; i++) {
        CALI_MARK_ITERATION_BEGIN(steps, i);
        relax();
        CALI_MARK_COMM_REGION_BEGIN("halo");
        CALI_MARK_COMM_REGION_END("halo");
        CALI_MARK_ITERATION_END(steps);
    }
    CALI_MARK_LOOP_END(steps);

    cali_id_t stage = cali_create_attribute("stage", CALI_TYPE_STRING, CALI_ATTR_NESTED);
    cali_begin_string(stage, "write");
    cali_set_string(stage, "close");
    cali_end(stage);
    CALI_MARK_FUNCTION_END;

    cali_ConfigManager_stop(&manager);
    CALI_MARK_BEGIN("stopped");
    CALI_MARK_END("stopped");
    cali_ConfigManager_flush(&manager);
    cali_ConfigManager_delete(&manager);
    return 0;
}
