// Each included file is sent under a number, and the #include is rewritten to that. So it means on
// the server what it means here, whatever its path. No preprocessor runs: a file under a false #if
// is sent too, and one that is missing is left for the compiler to report.
#include "unit.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

namespace clserve {
namespace {

namespace fs = std::filesystem;

constexpr size_t npos = std::string::npos;

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

// What follows the directive's name, if the line has that directive.
std::optional<std::string_view> directive(std::string_view line, std::string_view name) {
  line = without_indent(line);
  if (!line.starts_with('#')) return {};
  line = without_indent(line.substr(1));
  if (!line.starts_with(name)) return {};
  return without_indent(line.substr(name.size()));
}

// The runs of characters that can stand in a file's name, as parts of the text.
std::vector<std::string_view> words_of(std::string_view text) {
  auto is_in_name = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("_-./").find(c) != npos;
  };
  std::vector<std::string_view> words;
  for (auto end = text.begin(); end != text.end();) {
    auto start = std::find_if(end, text.end(), is_in_name);
    end = std::find_if_not(start, text.end(), is_in_name);
    if (start != end) words.emplace_back(start, end);
  }
  return words;
}

// The length of the character constant that the text starts with, such as 'a' or '\n', or 0.
size_t character_constant_at(std::string_view text) {
  size_t end = text.starts_with("'\\") ? 3 : 2;
  return text.starts_with('\'') && end < text.size() && text[end] == '\'' ? end + 1 : 0;
}

// What the options say of where headers are.
struct SearchPaths {
  std::vector<fs::path> folders;
  // The values of -D, of which some may be folders.
  std::map<std::string, std::string, std::less<>> macros;
};

class HeaderCollector {
 public:
  HeaderCollector(const EmbeddedHeaders& embedded, SearchPaths paths)
      : embedded_(embedded), paths_(std::move(paths)) {}

  // The source with its includes rewritten. It fills `headers`.
  std::string collect(const std::string& source, const std::string& options) {
    note_possible_names(options, {});
    std::string rewritten = rewrite(source, {});
    for (size_t files = 0, names = 0;;) {
      if (files < files_.size()) {
        send(files++);
      } else if (has_computed_include_ && names < possible_names_.size()) {
        auto [name, includer] = possible_names_[names++];
        send_under_own_name(name, includer);
      } else {
        return rewritten;
      }
    }
  }

  Json headers = Json::object({});

 private:
  struct File {
    fs::path path;
    bool is_embedded = false;
  };

  static std::string wire_name(size_t index) { return "clserve-" + std::to_string(index) + ".h"; }

  std::optional<File> locate(const std::string& name, const File& includer, bool is_quoted) const {
    fs::path beside = includer.path.parent_path() / name;
    for (const fs::path& path :
         {includer.is_embedded ? beside.lexically_normal() : "", fs::path(name)}) {
      if (embedded_.contains(path)) return File{path, true};
    }
    std::vector<fs::path> candidates;
    if (is_quoted && !includer.is_embedded) candidates.push_back(beside);
    for (const fs::path& folder : paths_.folders) candidates.push_back(folder / name);
    candidates.emplace_back(name);
    for (const fs::path& path : candidates) {
      std::error_code ignored;
      if (fs::is_regular_file(path, ignored) && std::ifstream(path)) return File{path};
    }
    return {};
  }

  // The name on the server, or "" if there is no such file.
  std::string include(const std::string& name, const File& includer, bool is_quoted) {
    std::optional<File> file = locate(name, includer, is_quoted);
    if (!file) return "";
    std::error_code ignored;
    std::string identity = file->is_embedded ? "embedded " + file->path.string()
                                             : fs::canonical(file->path, ignored).string();
    auto [known, is_new] = indices_.try_emplace(identity, files_.size());
    if (is_new) files_.push_back(*file);
    return wire_name(known->second);
  }

  std::string rewrite_line(std::string_view line, const File& file) {
    std::optional<std::string_view> target = directive(line, "include");
    bool is_quoted = target && target->starts_with('"');
    if (is_quoted || (target && target->starts_with('<'))) {
      size_t end = target->find(is_quoted ? '"' : '>', 1);
      std::string name =
          end == npos ? "" : include(std::string(target->substr(1, end - 1)), file, is_quoted);
      if (!name.empty()) return "#include \"" + name + '"' + std::string(target->substr(end + 1));
      return std::string(line);
    }
    bool is_computed = target || line.find("__has_include") != npos;
    if (!is_computed && !directive(line, "define")) return std::string(line);
    has_computed_include_ |= is_computed;
    note_possible_names(line, file);
    return rewrite_macro_paths(line, file);
  }

  // For `#include QUOTED(FOLDER/name.h)` with `-D FOLDER=/some/path`, as hashcat has it.
  std::string rewrite_macro_paths(std::string_view line, const File& file) {
    std::string result;
    const char* copied = line.data();
    for (std::string_view word : words_of(line)) {
      size_t slash = word.find('/');
      auto macro = paths_.macros.find(word.substr(0, slash));
      if (slash == npos || macro == paths_.macros.end()) continue;
      std::string name = include(macro->second + std::string(word.substr(slash)), file, true);
      if (name.empty()) continue;
      result.append(copied, word.data()).append(name);
      copied = word.data() + word.size();
    }
    return result.append(copied, line.data() + line.size());
  }

  std::string rewrite(std::string_view text, const File& file) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    std::string result;
    while (!text.empty()) {
      std::string_view line =
          text.substr(0, std::min(text.find_first_of("\r\n"), text.size() - 1) + 1);
      result += rewrite_line(line, file);
      text.remove_prefix(line.size());
    }
    return result;
  }

  void send(size_t index) {
    File file = files_[index];
    std::ostringstream text;
    if (file.is_embedded) {
      text << embedded_.at(file.path);
    } else {
      text << std::ifstream(file.path, std::ios::binary).rdbuf();
    }
    // The compiler's messages then have the file's own name.
    std::string origin = "#line 1 " + Json::of(file.path.string()).dump() + "\n";
    headers.set(wire_name(index), Json::of(origin + rewrite(text.str(), file)));
  }

  // `#include MACRO` cannot be rewritten, so the words with a dot in macros are tried as names.
  void note_possible_names(std::string_view text, const File& file) {
    for (std::string_view word : words_of(text)) {
      bool is_relative = !word.starts_with('/') && word.find("..") == npos;
      if (is_relative && word.find('.') != npos) possible_names_.emplace_back(word, file);
    }
  }

  void send_under_own_name(const std::string& name, const File& includer) {
    std::string sent = include(name, includer, true);
    if (sent.empty()) return;
    headers.set(fs::path(name).lexically_normal(), Json::of("#include <" + sent + ">\n"));
  }

  const EmbeddedHeaders& embedded_;
  const SearchPaths paths_;
  std::vector<File> files_;
  std::map<std::string, size_t> indices_;
  bool has_computed_include_ = false;
  std::vector<std::pair<std::string, File>> possible_names_;
};

}  // namespace

std::vector<Option> split_options(const std::string& options) {
  std::vector<Option> words(1);
  char quote = 0;
  for (size_t i = 0; i < options.size(); i++) {
    char c = options[i];
    Option& word = words.back();
    if (!quote && std::isspace(static_cast<unsigned char>(c))) {
      if (!word.text.empty()) words.emplace_back();
      continue;
    }
    if (size_t length = quote ? 0 : character_constant_at(std::string_view(options).substr(i))) {
      for (char part : options.substr(i, length)) {
        if (std::string_view("\"' \\").find(part) != npos) word.text += '\\';
        word.text += part;
        word.value += part;
      }
      i += length - 1;
      continue;
    }
    word.text += c;
    if (c == '\\' && quote != '\'' && i + 1 < options.size()) {
      word.text += options[++i];
      word.value += options[i];
    } else if (quote ? c == quote : c == '"' || c == '\'') {
      quote = quote ? 0 : c;
    } else {
      word.value += c;
    }
  }
  if (words.back().text.empty()) words.pop_back();
  return words;
}

Json make_unit(const std::string& source, const std::string& options,
               const EmbeddedHeaders& embedded) {
  std::vector<Option> words = split_options(options);
  SearchPaths paths;
  std::string others;
  for (size_t i = 0; i < words.size(); i++) {
    const std::string& word = words[i].value;
    if (word == "-I" && i + 1 < words.size()) {
      paths.folders.emplace_back(words[++i].value);
    } else if (word.starts_with("-I") && word != "-I") {
      paths.folders.emplace_back(word.substr(2));
    } else {
      others += (others.empty() ? "" : " ") + words[i].text;
      size_t name = word.starts_with("-D") ? 2 : 0, equals = word.find('=');
      if (equals != npos) paths.macros[word.substr(name, equals - name)] = word.substr(equals + 1);
    }
  }
  HeaderCollector collector(embedded, paths);
  Json text = Json::of(collector.collect(source, others));
  return Json::object(
      {{"source", text}, {"options", Json::of(others)}, {"headers", collector.headers}});
}

}  // namespace clserve
