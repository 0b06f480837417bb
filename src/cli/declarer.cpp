#include "cli/declarer.h"

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "platform/terminal.h"

namespace paceline {
namespace {

Command printing(std::string text) {
  return [text = std::move(text)](EpollLoop& /*loop*/) {
    write_output(text);
    return 0;
  };
}

// The innermost command that was named, and its path with a space after it.
std::pair<const CLI::App*, std::string> last_named(const CLI::App& program) {
  const CLI::App* app = &program;
  std::string path = "paceline ";
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    path += app->get_name() + " ";
  }
  return {app, path};
}

}  // namespace

Option Option::needs(Option other) const { return Option(option_->needs(other.option_)); }

Option Option::excludes(std::initializer_list<Option> others) const {
  for (const Option other : others) option_->excludes(other.option_);
  return *this;
}

Option Option::required() const { return Option(option_->required()); }

Option Option::may_lack_value(const char* fallback) const {
  return Option(option_->expected(0, 1)->default_str(fallback));
}

Declarer Declarer::command(const char* name, const char* summary, const char* example) const {
  CLI::App& app = *app_.add_subcommand(name, summary);
  std::string path = fmt::format("{} {}", path_, name);
  app.footer(fmt::format("Example:\n  {} {}", path, example));
  return {app, std::move(path), chosen_};
}

void Declarer::explain(const char* text) const {
  app_.footer(fmt::format("{}\n\n{}", text, app_.get_footer()));
}

void Declarer::on_chosen(Command command) const {
  app_.callback([&app = app_, &chosen = chosen_, command = std::move(command)] {
    if (app.get_subcommands().empty()) chosen = command;
  });
}

Option Declarer::flag(const char* name, bool& target, const char* help) const {
  return Option(app_.add_flag(name, target, std::string{help})->disable_flag_override());
}

Option Declarer::text(const char* name, const char* kind, Store store, const char* help) const {
  return Option(app_.add_option_function<std::string>(name, store, help)->type_name(kind));
}

Option Declarer::each(const char* name, const char* kind, Store store, const char* help) const {
  return Option(app_.add_option_function<std::string>(name, store, help)
                    ->type_name(kind)
                    ->trigger_on_parse());
}

Option Declarer::each(const char* name, std::function<void()> note, const char* help) const {
  return Option(app_.add_flag_callback(name, std::move(note), help)
                    ->disable_flag_override()
                    ->trigger_on_parse());
}

Option Declarer::repeated(const char* name, const char* kind, std::vector<std::string>& target,
                          const char* help) const {
  const auto append = [&target](const std::vector<std::string>& values) {
    target.insert(target.end(), values.begin(), values.end());
  };
  return Option(app_.add_option_function<std::vector<std::string>>(name, append, help)
                    ->type_name(kind)
                    ->allow_extra_args(false));
}

// CLI11 alone would read 010 as octal.
Option Declarer::whole_number(const char* name, std::int64_t lowest, std::int64_t highest,
                              std::function<void(std::int64_t)> store, const char* help) const {
  const auto check = [=](const std::string& text) -> std::string {
    const auto value = parse_integer(text);
    if (value && *value >= lowest && *value <= highest) return {};
    return fmt::format("{} is not a number from {} to {}", quoted(text), lowest, highest);
  };
  const auto on_value = [store = std::move(store)](const std::string& text) {
    store(*parse_integer(text));
  };
  return Option(
      app_.add_option_function<std::string>(name, on_value, help)->type_name("N")->check(check));
}

void Declarer::command_config(Bootstrap& target) const {
  text("--command-config", "FILE", target.command_config,
       "A Kafka client's properties, for TLS and SASL");
}

void Declarer::bootstrap_server(Bootstrap& target) const {
  text("--bootstrap-server", "HOST:PORT", target.servers, "Any of the brokers, separated by commas")
      .required();
  command_config(target);
}

Result<Command> parse_command_line(int argc, const char* const* argv,
                                   const std::function<void(const Declarer&)>& declare) {
  CLI::App program("Paceline, a Kafka-compatible broker", "paceline");
  program.set_version_flag("--version", "paceline " PACELINE_VERSION, "Print the version and exit");
  program.require_subcommand(0, 1);
  program.get_formatter()->column_width(36);
  Command chosen;
  declare(Declarer(program, "paceline", chosen));
  program.footer("`paceline SUBCOMMAND --help` lists a subcommand's options.");

  try {
    program.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return printing(program.help());
  } catch (const CLI::CallForVersion& version) {
    return printing(fmt::format("{}\n", version.what()));
  } catch (const CLI::ParseError& error) {
    // CLI11 would first complain of a missing option, which may be just this one misspelt.
    const auto unknown = program.remaining(/*recurse=*/true);
    return failure("{} (see {}--help)",
                   unknown.empty() ? error.what() : quoted(unknown.front()) + " is not supported",
                   last_named(program).second);
  }
  if (chosen) return chosen;
  const auto [app, path] = last_named(program);
  std::vector<std::string> names;
  for (const CLI::App* choice : app->get_subcommands({})) names.push_back(choice->get_name());
  return failure("name a subcommand: {} (see {}--help)", join(names, ", "), path);
}

}  // namespace paceline
