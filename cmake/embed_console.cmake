# Run with `cmake -P`: writes the console's files as C++ string literals.
function(embed path type file)
  file(READ ${file} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
  string(APPEND rows "    {\"${path}\", \"${type}; charset=utf-8\", \"${escaped}\"sv},\n")
  set(rows "${rows}" PARENT_SCOPE)
endfunction()

embed(/ text/html ${SOURCE}/index.html)
embed(/icon.svg image/svg+xml ${SOURCE}/icon.svg)
embed(/console.js text/javascript ${BUNDLE}/console.js)
embed(/console.css text/css ${BUNDLE}/console.css)

file(WRITE ${BUNDLE}/console_files.cpp "#include \"http/console_files.h\"

std::span<const paceline::ConsoleFile> paceline::console_files() {
  using namespace std::string_view_literals;
  static constexpr ConsoleFile files[] = {
${rows}  };
  return files;
}
")
