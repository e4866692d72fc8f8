// Everything that a protocol's file needs.
#pragma once

#include "heddle/claims.hpp"
#include "heddle/monitor.hpp"
#include "heddle/property.hpp"
#include "heddle/protocol.hpp"
#include "heddle/remote.hpp"
#include "heddle/setup.hpp"
#include "heddle/shared.hpp"
#include "heddle/spec.hpp"
#include "heddle/tagged.hpp"
