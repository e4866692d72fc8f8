# All that heddle needs, without root or apt. docs/guides/installing.md has the commands.
name: heddle
channels: [conda-forge]
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - git
  - cli11
  - elfutils
  - fmt
  - libabseil
  - libboost-devel
  - liblzma-devel  # The pkg-config file of elfutils asks for this and zlib.
  - pugixml
  - rapidcheck
  - simdjson
  - spdlog>=1.12  # Older builds bring an fmt of their own.
  - tomlplusplus
  - zlib
  - zstd
  - openmpi  # Or mpich, or neither if you load your site's.
  # For the tests.
  - gtest
  - gmock
  - jsonschema
  - pytest
  - python>=3.11
