// A translation unit: source, options, and the files of this machine that it includes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "json.h"

namespace clserve {

// The headers that clCompileProgram is given, by the names that include them.
using EmbeddedHeaders = std::map<std::string, std::string>;

// As the server takes it. It reads files, and needs no lock.
Json make_unit(const std::string& source, const std::string& options,
               const EmbeddedHeaders& embedded);

struct Option {
  // As it was written, and without its quotes and backslashes.
  std::string text;
  std::string value;
};

// Splits as a shell would, except that a character constant such as 'a' keeps its quotes.
std::vector<Option> split_options(const std::string& options);

}  // namespace clserve
