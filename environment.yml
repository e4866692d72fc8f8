# All that heddle needs, without root or apt. docs/installing.md has the commands.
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
  - pugixml
  - rapidcheck
  - simdjson
  - spdlog>=1.12  # Older builds bring an fmt of their own.
  - tomlplusplus
  - zstd
  - openmpi  # Or mpich, or neither if you load your site's.
  # For the tests.
  - gtest
  - gmock
  - jsonschema
  - pytest
  - python>=3.11
