// Legalizes a module in process, between two runs of the SPIRV-Tools optimizer.
//
//   c++ between_optimizers.cpp $(pkg-config --cflags --libs spvlegalize SPIRV-Tools) -o between_optimizers
//   ./between_optimizers < kernel.spv > vulkan.spv
#include <spirv-tools/optimizer.hpp>
#include <spvlegalize.h>

#include <iostream>
#include <memory>
#include <string>
#include <vector>

using Words = std::vector<uint32_t>;

static bool optimize(Words &module, spv_target_env env, const std::vector<std::string> &flags, bool validate)
{
    spvtools::Optimizer optimizer(env);
    optimizer.SetMessageConsumer(
        [](spv_message_level_t, const char *, const spv_position_t &, const char *text) { std::cerr << text << '\n'; });
    spvtools::OptimizerOptions options;
    options.set_run_validator(validate);
    return optimizer.RegisterPassesFromFlags(flags) && optimizer.Run(module.data(), module.size(), &module, options);
}

static bool legalize(Words &module)
{
    std::unique_ptr<spvl_result, decltype(&spvl_result_destroy)> result(
        spvl_legalize(module.data(), module.size() * sizeof(uint32_t), nullptr), spvl_result_destroy);
    if (!result)
        return false;
    for (size_t i = 0; const spvl_diagnostic *diagnostic = spvl_result_diagnostic(result.get(), i); i++)
        std::cerr << diagnostic->code << ": " << diagnostic->message << '\n';
    size_t count = 0;
    const uint32_t *words = spvl_result_words(result.get(), &count);
    module.assign(words, words + count);
    return words != nullptr;
}

int main()
{
    Words module;
    for (uint32_t word; std::cin.read(reinterpret_cast<char *>(&word), sizeof word);)
        module.push_back(word);

    // The first run must not validate: the module breaks the Logical rules until it has been legalized.
    if (!optimize(module, SPV_ENV_UNIVERSAL_1_5, {"--eliminate-dead-functions", "--strip-debug"}, false) ||
        !legalize(module) || !optimize(module, SPV_ENV_VULKAN_1_2, {"-O"}, true))
        return 1;
    std::cout.write(reinterpret_cast<const char *>(module.data()), module.size() * sizeof(uint32_t));
    return std::cout.flush() ? 0 : 1;
}
