// How a failure reaches the program: as an OpenCL status, and as a line on standard error.
#pragma once

#include <CL/cl.h>

#include <cstdio>
#include <string>

namespace clserve {

// Ends an entry point with this status.
struct Error {
  cl_int status;
};

inline void require(bool condition, cl_int status) {
  if (!condition) throw Error{status};
}

inline void say(std::string text) {
  for (char& c : text) {
    if (static_cast<unsigned char>(c) < ' ') c = ' ';
  }
  std::fprintf(stderr, "clserve: %s\n", text.c_str());
}

}  // namespace clserve
