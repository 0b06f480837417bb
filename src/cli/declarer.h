#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "base/result.h"
#include "cli/bootstrap.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace paceline {

class EpollLoop;

// What a command line asks for. It gives the exit status.
using Command = std::function<Result<int>(EpollLoop&)>;

// The exit status of a command that worked, and whose answer is no.
inline constexpr int negative_status = 3;

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option needs(Option other) const;
  Option excludes(std::initializer_list<Option> others) const;
  Option required() const;
  Option may_lack_value(const char* fallback = "") const;

 private:
  CLI::Option* option_;
};

// Declares one command's options. It keeps CLI11, which is slow to compile, in one file.
class Declarer {
 public:
  using Store = std::function<void(const std::string&)>;

  Declarer(CLI::App& app, std::string path, Command& chosen)
      : app_(app), path_(std::move(path)), chosen_(chosen) {}

  Declarer command(const char* name, const char* summary, const char* example) const;

  // Makes this command call `run_command` with the options that are returned.
  template <typename Options>
  Options& runs() const {
    const auto options = std::make_shared<Options>();
    on_chosen([options](EpollLoop& loop) -> Result<int> {
      if constexpr (std::same_as<decltype(run_command(loop, *options)), Result<>>) {
        TRY(run_command(loop, *options));
        return 0;
      } else {
        return run_command(loop, *options);
      }
    });
    return *options;
  }

  // A name without dashes is positional.
  Option flag(const char* name, bool& target, const char* help) const;
  Option text(const char* name, const char* kind, Store store, const char* help) const;
  // These two are called for each use, in the order of the command line.
  Option each(const char* name, const char* kind, Store store, const char* help) const;
  Option each(const char* name, std::function<void()> note, const char* help) const;
  Option repeated(const char* name, const char* kind, std::vector<std::string>& target,
                  const char* help) const;

  template <typename Target>
    requires std::assignable_from<Target&, std::string>
  Option text(const char* name, const char* kind, Target& target, const char* help) const {
    return text(name, kind, [&target](const std::string& value) { target = value; }, help);
  }

  template <typename Number>
  Option number(const char* name, std::optional<Number>& target, Number lowest, const char* help,
                Number highest = std::numeric_limits<Number>::max()) const {
    return whole_number(
        name, lowest, highest,
        [&target](std::int64_t value) { target = static_cast<Number>(value); }, help);
  }

  void bootstrap_server(Bootstrap& target) const;
  void command_config(Bootstrap& target) const;
  Option json(bool& target) const { return flag("--json", target, "Print JSON"); }
  // More for `--help`, above the example.
  void explain(const char* text) const;

 private:
  void on_chosen(Command command) const;
  Option whole_number(const char* name, std::int64_t lowest, std::int64_t highest,
                      std::function<void(std::int64_t)> store, const char* help) const;

  CLI::App& app_;
  std::string path_;
  Command& chosen_;
};

// Asking for help or for the version is a command too.
Result<Command> parse_command_line(int argc, const char* const* argv,
                                   const std::function<void(const Declarer&)>& declare);

}  // namespace paceline
