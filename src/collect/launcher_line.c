/* SPDX-License-Identifier: MIT */
/* "mpirun" may be any MPI's, so one table serves them all. After an option that no table knows, the program is the
 * next word that names an executable file. */
#include "collect/launcher_line.h"

#include "base/memory.h"
#include "base/text.h"
#include "code/program.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Options without their dashes, each between spaces. */
struct syntax {
    const char *by_values[3]; /* those that take no value, one, and two */
    const char *from_file;    /* with these the programs are not on the line, or must be sent along */
    bool joins_letters;       /* as in -n4 */
};

static const struct syntax mpirun = {
    .by_values =
        {" allow-run-as-root bind-to-core bind-to-socket bycore bynode byslot continuous debug-daemons "
         "disable-auto-cleanup disable-hostname-propagation disable-recovery disable-x display-allocation display-map "
         "display-topo enable-recovery enable-x envall envnone genvall genvnone get-stack-traces l "
         "leave-session-attached merge-stderr-to-stdout nolocal nooversubscribe noprefix oversubscribe pernode "
         "pmi-port "
         "prepend-rank print-all-exitcodes q quiet report-bindings report-state-on-timeout tag-output timestamp-output "
         "use-hwthread-cpus v verbose xml ",
         " H N am arch bind-to bootstrap bootstrap-exec c cartofile cf cpu-list cpu-set cpus-per-proc cpus-per-rank "
         "default-hostfile demux display envlist errfile-pattern f genvlist gpus-per-proc host hostfile hosts iface "
         "launch-agent launcher launcher-exec localhost machinefile map-by max-restarts membind n nameserver np "
         "npernode npersocket ompi-server outfile-pattern output output-filename path personality ppn ppr prefix "
         "preload-files prepend-pattern rank-by rankfile report-pid report-uri rf rmk soft stdin timeout topolib tune "
         "usize wd wdir x xml-file xterm ",
         " env genv gmca gpmixmca mca omca pmixmca prtemca "},
    .from_file = " app configfile preload-binary ",
};

static const struct syntax srun = {
    .by_values =
        {" E H I K O Q X Z contiguous disable-status exact exclusive hold immediate k kill-on-bad-exit l label "
         "nice no-allocate no-kill overcommit overlap oversubscribe preserve-env propagate pty quiet s "
         "spread-job u unbuffered use-min-nodes v verbose ",
         " A B C D G J L M N S T W account c chdir comment constraint cpu-bind cpu-freq cpus-per-gpu "
         "cpus-per-task d dependency distribution e epilog error exclude export gpu-bind gpus gpus-per-node "
         "gpus-per-task gres het-group hint i input job-name jobid licenses m mem mem-bind mem-per-cpu "
         "mem-per-gpu mpi n nodelist nodes ntasks ntasks-per-core ntasks-per-node ntasks-per-socket o output p "
         "partition prolog q qos r relative reservation t task-epilog task-prolog threads-per-core time w "
         "wait x ",
         ""},
    .from_file = " bcast multi-prog ",
    .joins_letters = true,
};

static const struct {
    const char *name;
    const struct syntax *syntax;
} launchers[] = {
    {"mpirun", &mpirun},          {"mpirun.openmpi", &mpirun},
    {"mpirun.mpich", &mpirun},    {"mpiexec", &mpirun},
    {"mpiexec.openmpi", &mpirun}, {"mpiexec.mpich", &mpirun},
    {"mpiexec.hydra", &mpirun},   {"orterun", &mpirun},
    {"prterun", &mpirun},         {"srun", &srun},
};

enum { UNKNOWN_OPTION = -1, NOT_ON_THE_LINE = -2 };

static const struct syntax *syntax_of(const char *program)
{
    for (size_t i = 0; i < IPRO_COUNT_OF(launchers); i++)
        if (strcmp(ipro_base_name(program), launchers[i].name) == 0)
            return launchers[i].syntax;
    return NULL;
}

bool ipro_is_launcher(const char *program)
{
    return syntax_of(program);
}

static bool is_listed(const char *list, const char *name, size_t length)
{
    char *spaced = ipro_format(" %.*s ", (int)length, name);
    bool found = strstr(list, spaced);
    free(spaced);
    return found;
}

/* How many of the following words belong to the option. */
static int values_after(const struct syntax *syntax, const char *option, const char *next_word)
{
    const char *name = option + strspn(option, "-");
    size_t length = strcspn(name, "=");
    if (is_listed(syntax->from_file, name, length))
        return NOT_ON_THE_LINE;
    if (name[length] == '=' || (syntax->joins_letters && name == option + 1 && length > 1))
        return 0;
    for (int count = 0; count < (int)IPRO_COUNT_OF(syntax->by_values); count++)
        if (is_listed(syntax->by_values[count], name, length))
            return count == 2 && next_word && strchr(next_word, '=') ? 1 : count; /* -genv NAME=VALUE */
    return UNKNOWN_OPTION;
}

static bool is_executable_file(const char *path)
{
    struct stat file;
    return path && stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

static bool names_a_program(const char *word)
{
    char *path = ipro_program_find(word);
    bool found = is_executable_file(path) || is_executable_file(word);
    free(path);
    return found;
}

static bool ends_part(const char *word)
{
    return !word || strcmp(word, ":") == 0;
}

static char *const *find_program(const struct syntax *syntax, char *const *word)
{
    for (bool may_be_a_value = false; !ends_part(*word); word++) {
        if (strcmp(*word, "--") == 0)
            return ends_part(word[1]) ? NULL : word + 1;
        if (**word != '-') {
            if (!may_be_a_value || names_a_program(*word))
                return word;
            continue;
        }
        int values = values_after(syntax, *word, word[1]);
        if (values == NOT_ON_THE_LINE)
            return NULL;
        may_be_a_value = values == UNKNOWN_OPTION;
        for (; values > 0 && word[1]; values--)
            word++;
    }
    return NULL;
}

char **ipro_launcher_line_insert(char *const *command, char *const *prefix)
{
    const struct syntax *syntax = syntax_of(command[0]);
    IPRO_VECTOR(char *) line = {0};
    for (char *const *word = command; *word;) { /* at the launcher, or at a colon */
        char *const *start = find_program(syntax, word + 1);
        if (!start) {
            free(line.items);
            return NULL;
        }
        while (word < start)
            IPRO_PUSH(line, *word++);
        for (char *const *added = prefix; *added; added++)
            IPRO_PUSH(line, *added);
        while (!ends_part(*word))
            IPRO_PUSH(line, *word++);
    }
    IPRO_PUSH(line, NULL);
    return line.items;
}

const char *ipro_launcher_program(char *const *command)
{
    const struct syntax *syntax = syntax_of(command[0]);
    char **line = syntax ? ipro_launcher_line_insert(command, (char *[]){NULL}) : NULL;
    const char *program = line ? *find_program(syntax, command + 1) : NULL;
    free(line);
    return program;
}
