add_test_program(io-tests io LABEL quick SOURCES ../Main.cpp Files.cpp
    LIBRARIES tracemend_commands Qt6::Test PkgConfig::isal simdjson::simdjson
    SUITES DamageTest LimitsTest RecoveryTest SpellingTest)
