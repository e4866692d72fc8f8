// Finds the PTX among the images that nvcc has put into a program.
#pragma once

#include <string>

namespace heddle::ptx {

// `wrapper` is what the program gives to __cudaRegisterFatBinary. Of several, it gives that for the
// newest GPU. It is an Error if there is none that can be read.
std::string text_in(const void* wrapper);

}  // namespace heddle::ptx
