/* SPDX-License-Identifier: MIT */
/* cali::ConfigManager, over its C functions. Copies share one manager. */
#ifndef IPRO_CALIPER_CONFIG_MANAGER_H
#define IPRO_CALIPER_CONFIG_MANAGER_H

#include "Annotation.h"
#include "cali-manager.h"

#include <map>
#include <vector>

namespace cali
{

class ConfigManager
{
  public:
    using argmap_t = std::map<std::string, std::string>;

    IPRO_CALI_INLINE_ ConfigManager() : manager_(cali_ConfigManager_new(new cali_ConfigManager), release)
    {
    }

    IPRO_CALI_INLINE_ explicit ConfigManager(const char *configuration) : ConfigManager()
    {
        add(configuration);
    }

    IPRO_CALI_INLINE_ ConfigManager(const ConfigManager &) = default;
    IPRO_CALI_INLINE_ ConfigManager &operator=(const ConfigManager &) = default;
    IPRO_CALI_INLINE_ ~ConfigManager() = default;

    IPRO_CALI_INLINE_ bool add(const char *configuration)
    {
        cali_ConfigManager_add(manager_.get(), configuration);
        return !error();
    }

    /* Pairs that are no option of ipro's or Caliper's are the program's own, and go into `others`. */
    IPRO_CALI_INLINE_ bool add(const char *configuration, argmap_t &others)
    {
        ipro_cali_ConfigManager_add_sharing(manager_.get(), configuration, keep_pair, &others);
        return !error();
    }

    IPRO_CALI_INLINE_ void set_default_parameter(const char *option, const char *value)
    {
        cali_ConfigManager_set_default_parameter(manager_.get(), option, value);
    }

    IPRO_CALI_INLINE_ void set_default_parameter_for_config(const char *recipe, const char *option, const char *value)
    {
        cali_ConfigManager_set_default_parameter_for_config(manager_.get(), recipe, option, value);
    }

    IPRO_CALI_INLINE_ void add_config_spec(const char *json)
    {
        cali_ConfigManager_add_config_spec(manager_.get(), json);
    }

    IPRO_CALI_INLINE_ void add_option_spec(const char *json)
    {
        cali_ConfigManager_add_option_spec(manager_.get(), json);
    }

    IPRO_CALI_INLINE_ void load(const char *)
    {
        add("load");
    }

    IPRO_CALI_INLINE_ bool error() const
    {
        return cali_ConfigManager_error(manager_.get());
    }

    IPRO_CALI_INLINE_ std::string error_msg() const
    {
        cali_SHROUD_array message;
        cali_ConfigManager_error_msg_bufferify(manager_.get(), &message);
        std::string text(message.addr.ccharp);
        cali_SHROUD_memory_destructor(&message.cxx);
        return text;
    }

    IPRO_CALI_INLINE_ void start()
    {
        cali_ConfigManager_start(manager_.get());
    }

    IPRO_CALI_INLINE_ void stop()
    {
        cali_ConfigManager_stop(manager_.get());
    }

    IPRO_CALI_INLINE_ void flush()
    {
        cali_ConfigManager_flush(manager_.get());
    }

    /* What is wrong with a configuration; empty if nothing is. */
    IPRO_CALI_INLINE_ static std::string check(const char *configuration, bool allows_others = false)
    {
        ConfigManager trial;
        argmap_t others;
        if (allows_others ? trial.add(configuration, others) : trial.add(configuration))
            return std::string();
        return trial.error_msg();
    }

    IPRO_CALI_INLINE_ static std::string check_config_string(const char *configuration, bool allows_others = false)
    {
        return check(configuration, allows_others);
    }

    IPRO_CALI_INLINE_ static std::vector<std::string> available_config_specs()
    {
        std::vector<std::string> names;
        const char *name, *description, *options;
        while ((name = ipro_cali_recipe(names.size(), &description, &options)))
            names.push_back(name);
        return names;
    }

    IPRO_CALI_INLINE_ static std::vector<std::string> available_configs()
    {
        return available_config_specs();
    }

    IPRO_CALI_INLINE_ static std::string get_description_for_spec(const char *recipe)
    {
        return describe(recipe, false);
    }

    IPRO_CALI_INLINE_ static std::string get_documentation_for_spec(const char *recipe)
    {
        return describe(recipe, true);
    }

    IPRO_CALI_INLINE_ static std::vector<std::string> get_config_docstrings()
    {
        std::vector<std::string> texts = available_config_specs();
        for (std::string &text : texts)
            text = describe(text.c_str(), true);
        return texts;
    }

  private:
    static void keep_pair(void *others, const char *key, const char *value)
    {
        (*static_cast<argmap_t *>(others))[key] = value;
    }

    static void release(cali_ConfigManager *manager)
    {
        cali_ConfigManager_delete(manager);
        delete manager;
    }

    static std::string describe(const char *recipe, bool in_full)
    {
        const char *name, *description, *options;
        for (size_t index = 0; (name = ipro_cali_recipe(index, &description, &options)); index++)
            if (strcmp(name, recipe) == 0)
                return in_full ? std::string(name) + "\n  " + description + "\n  Options:" + options : description;
        return std::string(recipe) + " is not available";
    }

    std::shared_ptr<cali_ConfigManager> manager_;
};

} // namespace cali

#endif
