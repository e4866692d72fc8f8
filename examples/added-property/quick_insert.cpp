#include <heddle/heddle.hpp>

HEDDLE_ADD_PROPERTY("rma-list/packed", heddle::round_trips_at_most(4, "insert_after"));
