// The yardstick for `check`: simdjson reads a file of JSON Lines, parses it, and looks at nothing.
#include <simdjson.h>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  simdjson::dom::parser parser;
  parser.threaded = false;
  std::size_t count = 0;
  for (auto record : parser.load_many(argv[1])) {
    if (record.error() != simdjson::SUCCESS) return 1;
    ++count;
  }
  std::printf("%zu\n", count);
}
