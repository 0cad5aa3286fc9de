/* SPDX-License-Identifier: MIT */
/* The context file's reader. The input lies beside a fixed timing file and a fixed trace, and a
 * reading command runs on one of those. */
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "fuzz.h"
#include "token_writer.h"
#include "util/io.h"

#define MAX_WORDS 8

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static const char timing_file[] =
    "draw_start,draw_end,frame,batch,event_index,event_count,renderpass,type,idle_us,time_us,queue,"
    "submit,pipeline,label,method,gap\n"
    "1000,3000,1,1,0,1,1,draw,0.000,2.000,a,1,0x0000000000000001,x > y,submitted,\n"
    "3500,8000,1,1,1,1,0,compute,0.500,4.500,a,1,p,x,submitted,\n"
    "11000,17000,2,2,0,3,0,compute,3.000,6.000,a,2,,,submitted,\n"
    "21000,23000,3,3,0,2,2,draw,4.000,2.000,b,3,p,,submitted,\n"
    "31000,39000,4,4,0,1,3,draw,8.000,8.000,a,4,p,x,submitted,\n"
    ",,4,4,1,0,0,unknown,,,a,4,,,submitted,not probed\n";

/* The seeds are written with ' for ". */
#define HEAD "{'type':'capture','format':'sqtt-capture context','version':1,'pid':7}\n"
#define TIMING                                                                                     \
    "{'type':'timing','merged':false}\n"                                                           \
    "{'type':'first_row','batch':1,'event_index':0,'draw_end':3000}\n"
#define HASH "'0x0000000000000001'"

static const char *const seeds[] = {
    HEAD "{'type':'frame','frame':1,'start_ns':100,'end_ns':10000,'tid':7}\n"
         "{'type':'frame','frame':2,'start_ns':10000,'end_ns':20000,'tid':7}\n"
         "{'type':'frame','frame':3,'start_ns':20000,'end_ns':30000,'tid':7}\n"
         "{'type':'frame','frame':4,'start_ns':30000,'end_ns':90000000,'tid':7}\n"
         "{'type':'thread','tid':7,'name':'main'}\n"
         "{'type':'calls','tid':7,'start_ns':200,'calls':[['submit',0,50,1],['fence',99,8000],"
         "['present',9000,700],['layer',9900,900],['pipeline',30000,50000000,2]]}\n"
         "{'type':'calls','tid':8,'start_ns':31000,'calls':[['allocate',0,50,4096]]}\n"
         "{'type':'calibration','cpu_ns':100,'gpu_ns':100,'boottime_ns':500}\n"
         "{'type':'calibration','cpu_ns':40000,'gpu_ns':40010,'boottime_ns':40400}\n"
         "{'type':'hitch','frame':4}\n"
         "{'type':'hold','start_ns':200,'end_ns':900}\n"
         "{'type':'end','outcome':'complete'}\n",
    HEAD "{'type':'pass','id':1,'label':'x','width':8,'height':8,'layers':2,'samples':4,"
         "'targets':[{'format':37,'name':'albedo','swapchain':true},{'format':126}]}\n"
         "{'type':'pass','id':2,'width':4,'height':4}\n"
         "{'type':'pass_run','pass':1,'renderpass':1,'command_buffer':1,'first_event':0,"
         "'event_count':2,'vertex_invocations':3,'pixel_invocations':64}\n"
         "{'type':'pass_run','pass':2,'renderpass':2}\n"
         "{'type':'draws','command_buffer':1,'first_event':0,'counts':[3,6]}\n"
         "{'type':'counters_saturated'}\n"
         "{'type':'end','outcome':'program ended'}\n",
    HEAD "{'type':'spirv','hash':" HASH ",'code':'03022307'}\n"
         "{'type':'pipeline','hash':" HASH ",'trace_hash':" HASH ",'workgroup_invocations':64,"
         "'stages':[{'stage':'fragment','hash':" HASH ",'hash_of':'spirv','entry_point':'main',"
         "'name':'a.frag'}],'executables':[{'name':'FS','stages':['fragment'],'subgroup_size':64,"
         "'statistics':[{'name':'VGPRs','description':'d','value':8},{'name':'b','value':true},"
         "{'name':'r','value_millionths':1500000}],'listings':[{'name':'NIR','text':'t'}]}]}\n",
    HEAD TIMING "{'type':'timestamp_trial','dispatches':4,'barriers':false,'plain_ns':2000,"
                "'time_ns':5000,'idle_ns':0}\n"
                "{'type':'timestamp_trial','dispatches':4,'barriers':true,'plain_ns':3000,"
                "'time_ns':5000,'idle_ns':900}\n",
    HEAD TIMING
    "{'type':'sampled_command','id':0,'command':'compute','count':4,'shaders':['0x1'],"
    "'pipeline':'p','label':'x > y'}\n"
    "{'type':'sampled_command','id':1,'command':'draw','count':3,'pipeline':'q'}\n"
    "{'type':'sampled_row','batch':1,'event_index':1,'time_ns':4500,'commands':[0]}\n"
    "{'type':'sampled_row','batch':2,'event_index':0,'time_ns':6000,'commands':[0,1,1]}\n"
    "{'type':'sampled_row','batch':3,'event_index':0,'time_ns':2000,'commands':[1,1]}\n"
    "{'type':'sampled_row','batch':4,'event_index':0,'time_ns':8000,'commands':[0]}\n",
};

/* Each is followed by a capture, and `diff` by the same one again. */
static const char *const command_lines[][MAX_WORDS] = {
    {"report"},
    {"report", "--format=json", "--frame=2-4"},
    {"report", "--by=pass,pipeline,size", "--format=csv"},
    {"report", "--by=stage"},
    {"report", "--html=-"},
    {"export", "--perfetto=-"},
    {"info"},
    {"diff", "--format=csv"},
};

static char folder[PATH_MAX - 32];
static char csv_path[PATH_MAX], rgp_path[PATH_MAX], context_path[PATH_MAX];

static int create_file(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        abort();
    return fd;
}

static void write_file(const char *path, const void *data, size_t size)
{
    int fd = create_file(path);
    if (write_all(fd, data, size) != 0)
        abort();
    close(fd);
}

static void write_trace(const char *path)
{
    struct tokens tokens = tokens_begin(GFX11);
    tokens_commands_start(&tokens);
    tokens_bind(&tokens, false, 1);
    tokens_work(&tokens, MARKER_EVENT_DRAW, 2, 40);
    tokens_work(&tokens, MARKER_EVENT_DRAW, 1, 80);
    tokens_work(&tokens, MARKER_EVENT_DISPATCH, 2, 8);
    tokens_commands_end(&tokens);
    tokens_end(&tokens);
    int fd = create_file(path);
    tokens_write_rgp(fd, &tokens, 1);
    close(fd);
    free(tokens.bytes.items);
}

static void remove_files(void)
{
    unlink(csv_path);
    unlink(rgp_path);
    unlink(context_path);
    rmdir(folder);
}

static void write_captures(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof(folder), "%s/sqtt-fuzz-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder))
        abort();
    snprintf(csv_path, sizeof(csv_path), "%s/capture.csv", folder);
    snprintf(rgp_path, sizeof(rgp_path), "%s/capture.rgp", folder);
    snprintf(context_path, sizeof(context_path), "%s/capture.jsonl", folder);
    atexit(remove_files);
    write_file(csv_path, timing_file, strlen(timing_file));
    write_trace(rgp_path);
}

static void run_command(const char *const *words, char *capture)
{
    const struct subcommand *const *command = commands;
    while (strcmp((*command)->name, words[0]) != 0)
        command++;
    char *argv[MAX_WORDS + 3] = {0};
    int argc = 0;
    for (; words[argc]; argc++)
        argv[argc] = (char *)words[argc];
    for (size_t i = 0; i < (*command)->min_operands; i++)
        argv[argc++] = capture;
    struct arguments arguments;
    if (arguments_parse(&arguments, *command, argc, argv) != 0)
        abort();
    (*command)->run(&arguments);
}

void fuzz_make_seeds(void)
{
    write_captures();
    for (size_t i = 0; i < ARRAY_LENGTH(seeds); i++) {
        char *seed = strdup(seeds[i]);
        if (!seed)
            abort();
        for (char *quote = seed; (quote = strchr(quote, '\''));)
            *quote = '"';
        fuzz_add_seed(seed, strlen(seed));
        free(seed);
    }
}

/* Most changes of bytes only break the JSON. So mostly a number is replaced by another value. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    static const char *const values[] = {
        "0",
        "1",
        "2",
        "3",
        "4",
        "-1",
        "20000",
        "4294967295",
        "4294967296",
        "null",
        "[]",
        "\"\"",
        "288230376151711744",
        "576460752303423488",
        "9223372036854775807",
        "-9223372036854775808",
    };
    if (size == 0 || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    size_t start = (size_t)rand_r(&seed) % size;
    while (start < size && !isdigit(data[start]))
        start++;
    size_t end = start;
    while (end < size && isdigit(data[end]))
        end++;
    while (start > 0 && isdigit(data[start - 1]))
        start--;
    const char *value = values[(size_t)rand_r(&seed) % ARRAY_LENGTH(values)];
    size_t length = strlen(value), new_size = size - (end - start) + length;
    if (new_size > max_size)
        return LLVMFuzzerMutate(data, size, max_size);
    memmove(data + start + length, data + end, size - end);
    for (size_t i = 0; i < length; i++)
        data[start + i] = (uint8_t)value[i];
    return new_size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    write_file(context_path, data, size);
    size_t choice = 0;
    for (size_t i = 0; i < size; i++)
        choice += data[i];
    /* The fixed trace has no clock samples, so fewer of the records matter to it. */
    char *capture = choice / ARRAY_LENGTH(command_lines) % 4 == 0 ? rgp_path : csv_path;
    run_command(command_lines[choice % ARRAY_LENGTH(command_lines)], capture);
    return 0;
}
