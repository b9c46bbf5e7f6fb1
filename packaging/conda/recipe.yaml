# The window and the command line as a conda package. ./dev package conda builds it with rattler-build.
package:
  name: tracemend
  version: ${{ env.get("TRACEMEND_VERSION") }}

source:
  path: ../..

build:
  number: 0
  script:
    - cmake -S . -B build -G Ninja $CMAKE_ARGS -DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG -DTRACEMEND_TESTS=OFF
    - cmake --build build --parallel $CPU_COUNT
    - cmake --install build --strip

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.25
    - ninja
    - pkg-config
  host:
    - cli11
    - fmt
    - graphviz
    - isa-l
    - libabseil
    - libgl-devel
    - libprotobuf
    - nlohmann_json
    - qt6-main
    - simdjson

tests:
  - script:
      - tracemend-cli sample traces
      - tracemend-cli export traces --fix auto -o out/run
      - tracemend-cli visualize --input_filename out/run.0.et --output_filename run.pdf
      - tracemend --sample --screenshot window.png

about:
  summary: Inspect, repair and export PyTorch execution traces
  license: Apache-2.0
  license_file: LICENSE
