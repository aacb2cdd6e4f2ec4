/* SPDX-License-Identifier: MIT */
/* Variorum's JSON: one reading or many, of hosts, their sockets and their GPUs. Power is the mean of the readings, and
 * energy the rise from the first to the last. */
#include "formats/read/json.h"
#include "formats/read/readers.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

struct sensor {
    ipro_id stack;
    ipro_id metric; /* key */
    struct ipro_tally tally;
    double last;
};

struct reader {
    struct ipro_input *input;
    IPRO_SET(struct sensor) sensors;
    double start, time; /* in microseconds */
};

bool ipro_variorum_sniff(const struct ipro_input *input)
{
    static const char *const keys[] = {"power_node", "power_cpu_watts", "power_gpu_watts", "energy_node_joules",
                                       "energy_cpu_joules"};
    for (size_t i = 0; i < IPRO_COUNT_OF(keys); i++)
        if (ipro_json_has_key(input, keys[i]))
            return true;
    return false;
}

static bool names_a_sensor(const char *key)
{
    return ipro_starts_with(key, "power_") || ipro_starts_with(key, "energy_");
}

/* -1 stands for what cannot be measured. A counter that falls has wrapped, by an amount that is not known. */
static void add_reading(struct reader *reader, ipro_id stack, const char *key, const json_t *value)
{
    struct ipro_profile *profile = reader->input->profile;
    bool is_energy = *key == 'e';
    double number = json_number_value(value);
    if (!json_is_number(value) || number < 0 || profile->metrics.count > IPRO_MAX_INPUT_METRICS)
        return;
    ipro_id metric = ipro_add_figure_metric(profile, key, is_energy ? "J" : "W", is_energy ? "max" : "mean");
    ipro_id id = IPRO_SET_ADD(reader->sensors, .stack = stack, .metric = metric);
    struct sensor *sensor = &reader->sensors.items[id];
    if (!is_energy)
        ipro_tally_add(&sensor->tally, &profile->metrics.items[metric], number);
    else if (sensor->tally.count++ > 0 && number >= sensor->last)
        sensor->tally.value += number - sensor->last;
    else if (sensor->tally.count > 1)
        ipro_profile_note(profile, IPRO_TOPIC_SKIPPED,
                          "A counter of energy fell between two readings; that interval is left out.");
    sensor->last = number;
    if (isfinite(reader->time - reader->start))
        IPRO_SET_ADD(profile->series, (reader->time - reader->start) / 1e6, number,
                     IPRO_SET_ADD(profile->contexts, .stack = stack), ipro_only_process(profile), metric);
}

/* The older, flat form has the socket at the end of the key. */
static void read_sensors(struct reader *reader, ipro_id stack, json_t *object)
{
    struct ipro_profile *profile = reader->input->profile;
    const char *key, *device;
    json_t *value, *reading;
    json_object_foreach(object, key, value)
    {
        const char *socket = strstr(key, "_socket");
        if (!names_a_sensor(key))
            continue;
        add_reading(reader, socket ? ipro_add_child(profile, stack, socket + 1) : stack,
                    socket ? ipro_intern_format(&profile->strings, "%.*s", (int)(socket - key), key) : key, value);
        json_object_foreach(value, device, reading)
            add_reading(reader, ipro_add_child(profile, stack, device), key, reading);
    }
}

static void read_host(struct reader *reader, const char *name, json_t *host)
{
    ipro_id stack = ipro_add_child(reader->input->profile, 0, name);
    const char *key;
    json_t *socket;
    reader->time = ipro_json_member_number(host, "timestamp");
    reader->start = isnan(reader->start) ? reader->time : reader->start;
    read_sensors(reader, stack, host);
    json_object_foreach(host, key, socket) if (json_is_object(socket) && !names_a_sensor(key))
        read_sensors(reader, ipro_add_child(reader->input->profile, stack, key), socket);
}

static void read_object(struct reader *reader, json_t *object)
{
    const char *name = ipro_json_member_text(object, "hostname");
    json_t *host;
    if (name || json_object_get(object, "timestamp")) {
        read_host(reader, name ? name : "host", object);
        return;
    }
    json_object_foreach(object, name, host) if (json_is_object(host)) read_host(reader, name, host);
}

int ipro_variorum_read(struct ipro_input *input)
{
    struct ipro_profile *profile = input->profile;
    struct reader reader = {.input = input, .start = NAN};
    json_t *value;
    int result;
    IPRO_SET_INIT(reader.sensors, metric);
    while ((result = ipro_json_next(input, &value)) == 0 && value) {
        read_object(&reader, value);
        for (size_t i = 0; i < json_array_size(value); i++)
            read_object(&reader, json_array_get(value, i));
        json_decref(value);
    }
    for (const struct sensor *sensor = reader.sensors.items + 1; sensor < reader.sensors.items + reader.sensors.count;
         sensor++) {
        bool is_lone_energy = sensor->tally.count == 1 && *profile->metrics.items[sensor->metric].name == 'e';
        ipro_add_value(profile, sensor->stack, ipro_only_process(profile), sensor->metric,
                       is_lone_energy ? sensor->last : sensor->tally.value);
        if (is_lone_energy)
            ipro_profile_note(
                profile, "imported",
                "With one reading, an energy is its counter's value; two give what was used between them.");
    }
    ipro_profile_set_text(profile, IPRO_KEY_USUAL_VIEW, "metrics");
    ipro_set_free(&reader.sensors.set);
    return result;
}
