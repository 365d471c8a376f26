#include "core/report/json.h"

#include "core/report/text.h"

#include <cjson/cJSON.h>
#include <stdlib.h>

enum { SCHEMA_VERSION = 1 };

/* An object or array being filled. Once memory has run out, `item` may be NULL and nothing more is added. */
typedef struct node {
    cJSON *item;
    bool *has_failed;
} node;

/* `key` is NULL in an array, and otherwise outlives the tree. */
static node add(node parent, const char *key, cJSON *item)
{
    if (key ? cJSON_AddItemToObjectCS(parent.item, key, item) : cJSON_AddItemToArray(parent.item, item))
        return (node){item, parent.has_failed};
    cJSON_Delete(item);
    *parent.has_failed = true;
    return (node){NULL, parent.has_failed};
}

static node add_object(node parent, const char *key)
{
    return add(parent, key, cJSON_CreateObject());
}

static node add_array(node parent, const char *key)
{
    return add(parent, key, cJSON_CreateArray());
}

/* Leaves out a number that does not apply. */
static void add_number(node parent, const char *key, uint32_t number)
{
    if (number != SPVL_NONE)
        add(parent, key, cJSON_CreateNumber(number));
}

static void add_unless_zero(node parent, const char *key, uint32_t number)
{
    add_number(parent, key, number ? number : SPVL_NONE);
}

static bool is_utf8(const char *text)
{
    for (size_t length; *text; text += length)
        if ((length = spvl_character_length(text)) == 0)
            return false;
    return true;
}

/* JSON cannot hold a byte that is not UTF-8, so each becomes U+FFFD. */
static cJSON *create_mended_string(const char *text)
{
    static const char replacement[] = "\xEF\xBF\xBD";
    char *mended = malloc(strlen(text) * strlen(replacement) + 1), *end = mended;
    if (!mended)
        return NULL;
    for (size_t length; *text; text += length ? length : 1) {
        length = spvl_character_length(text);
        end = length ? stpncpy(end, text, length) : stpcpy(end, replacement);
    }
    *end = 0;
    cJSON *item = cJSON_CreateString(mended);
    free(mended);
    return item;
}

/* Leaves out a NULL string. */
static void add_string(node parent, const char *key, const char *text)
{
    if (text)
        add(parent, key, is_utf8(text) ? cJSON_CreateStringReference(text) : create_mended_string(text));
}

static void add_site(node object, const spvl_site *site)
{
    if (!site || !site->known)
        return;
    add_number(object, site->id ? "id" : "instruction", site->id ? site->id : site->instruction);
    add_string(object, "function", site->function);
    if (site->file) {
        node location = add_object(object, "location");
        add_string(location, "file", site->file);
        add(location, "line", cJSON_CreateNumber(site->line));
        add(location, "column", cJSON_CreateNumber(site->column));
    }
    add_string(object, "source_line", site->source_line);
    add_string(object, "disassembly", site->disassembly);
    add_unless_zero(object, "assembly_line", site->assembly_line);
}

static void add_rewrite(node list, const spvl_rewrite *rewrite)
{
    node object = add_object(list, NULL);
    add_string(object, "pass", rewrite->pass);
    add_string(object, "kind", rewrite->kind);
    add_site(object, rewrite->site);
    add_string(object, "message", rewrite->message);
}

static void add_diagnostic(node list, const spvl_diagnostic *diagnostic)
{
    node object = add_object(list, NULL);
    add_string(object, "severity", diagnostic->severity == SPVL_SEVERITY_ERROR ? "error" : "warning");
    add_string(object, "code", diagnostic->code);
    add_site(object, diagnostic->site);
    add_string(object, "message", diagnostic->message);
    node notes = add_array(object, "notes");
    for (const spvl_note *note = diagnostic->notes; note; note = note->next) {
        node note_object = add_object(notes, NULL);
        add_site(note_object, note->site);
        add_string(note_object, "message", note->message);
    }
    add_string(object, "rule", diagnostic->rule);
    add_string(object, "help", diagnostic->help);
    if (diagnostic->is_mendable)
        add(object, "mendable", cJSON_CreateTrue());
}

static void add_requirements(node root, const spvl_report *report)
{
    static const char *const keys[] = {"capabilities", "extensions", "features", "properties"};
    node object = add_object(root, "requires"), lists[SPVL_LENGTH(keys)];
    for (size_t kind = 0; kind < SPVL_LENGTH(keys); kind++)
        lists[kind] = add_array(object, keys[kind]);
    node reasons = add_object(object, "reasons");
    SPVL_EACH (i, report->requirements) {
        const spvl_requirement *requirement = &report->requirements.at[i];
        add_string(lists[requirement->kind], NULL, requirement->name);
        if (requirement->reason) {
            node reason = add_object(reasons, requirement->name);
            add_site(reason, requirement->site);
            add_string(reason, "message", requirement->reason);
        }
    }
}

static void add_argument(node list, const spvl_argument *argument)
{
    static const char *const kinds[] = {"storage_buffer",
                                        "sampled_image",
                                        "storage_image",
                                        "sampler",
                                        "workgroup",
                                        "push_constant",
                                        "uniform_member",
                                        "device_address",
                                        "uniform_texel_buffer",
                                        "storage_texel_buffer"};
    node object = add_object(list, NULL);
    add_number(object, "index", argument->index);
    add_string(object, "name", argument->name);
    add_string(object, "kind", kinds[argument->kind]);
    add_number(object, "set", argument->set);
    add_number(object, "binding", argument->binding);
    add_number(object, "offset", argument->offset);
    add_number(object, "size", argument->size);
    add_number(object, "spec_id", argument->spec_id);
    add_number(object, "element_size", argument->element_size);
    add_number(object, "identity_spec_id", argument->identity_spec_id);
    add_unless_zero(object, "channel_order_spec_id", argument->channel_order_spec_id);
    add_unless_zero(object, "channel_data_type_spec_id", argument->channel_data_type_spec_id);
    add_unless_zero(object, "unnormalized_spec_id", argument->unnormalized_spec_id);
}

static void add_triple(node object, const char *key, const uint32_t numbers[3])
{
    node list = add_array(object, key);
    for (int i = 0; i < 3; i++)
        add_number(list, NULL, numbers[i]);
}

static void add_entry_point(node list, const spvl_entry_point *entry_point)
{
    node object = add_object(list, NULL);
    add_string(object, "name", entry_point->name);
    if (!entry_point->is_kernel)
        return;
    if (entry_point->workgroup_size[0])
        add_triple(object, "workgroup_size", entry_point->workgroup_size);
    if (entry_point->workgroup_size_spec_ids[0] != SPVL_NONE)
        add_triple(object, "workgroup_size_spec_ids", entry_point->workgroup_size_spec_ids);
    add_number(object, "work_dim_spec_id", entry_point->work_dim_spec_id);
    add_number(object, "push_constant_size", entry_point->push_constant_size);
    node arguments = add_array(object, "arguments");
    for (const spvl_argument *argument = entry_point->arguments; argument; argument = argument->next)
        add_argument(arguments, argument);
}

static cJSON *create_hex(const uint8_t *bytes, size_t size)
{
    char *hex = malloc(2 * size + 1);
    cJSON *item = hex ? cJSON_CreateString(spvl_write_hex(hex, bytes, size)) : NULL;
    free(hex);
    return item;
}

static void add_buffer(node list, const spvl_buffer *buffer)
{
    node object = add_object(list, NULL);
    add_string(object, "role", buffer->role);
    add_number(object, "set", buffer->set);
    add_number(object, "binding", buffer->binding);
    add_number(object, "size", buffer->size);
    if (buffer->data)
        add(object, "data", create_hex(buffer->data, buffer->size));
}

static void add_sampler(node list, const spvl_sampler *sampler)
{
    static const char *const modes[] = {"none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"};
    node object = add_object(list, NULL);
    add_number(object, "set", sampler->set);
    add_number(object, "binding", sampler->binding);
    add_string(object, "addressing", modes[sampler->addressing]);
    add(object, "normalized_coordinates", cJSON_CreateBool(sampler->normalized_coordinates));
    add_string(object, "filter", sampler->linear_filter ? "linear" : "nearest");
    add(object, "integer_border", cJSON_CreateBool(sampler->integer_border));
}

static void add_lists(node root, const spvl_report *report)
{
    node list = add_array(root, "rewrites");
    SPVL_EACH (i, report->rewrites)
        add_rewrite(list, &report->rewrites.at[i]);
    list = add_array(root, "diagnostics");
    SPVL_EACH (i, report->diagnostics)
        add_diagnostic(list, report->diagnostics.at[i]);
    add_requirements(root, report);
    list = add_array(root, "entry_points");
    SPVL_EACH (i, report->entry_points)
        add_entry_point(list, report->entry_points.at[i]);
    list = add_array(root, "buffers");
    SPVL_EACH (i, report->buffers)
        add_buffer(list, &report->buffers.at[i]);
    list = add_array(root, "samplers");
    SPVL_EACH (i, report->samplers)
        add_sampler(list, &report->samplers.at[i]);
}

char *spvl_report_json(const spvl_report *report, spvl_status status, const char *target_env)
{
    bool has_failed = false;
    node root = {cJSON_CreateObject(), &has_failed};
    add_number(root, "schema", SCHEMA_VERSION);
    add_string(root, "status",
               status == SPVL_STATUS_UNCHANGED   ? "unchanged"
               : status == SPVL_STATUS_LEGALIZED ? "legalized"
                                                 : "refused");
    add_string(root, "target_env", target_env);
    add_lists(root, report);
    char *json = has_failed ? NULL : cJSON_Print(root.item);
    cJSON_Delete(root.item);
    return json;
}

void spvl_free_json(char *json)
{
    cJSON_free(json);
}
