#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "cluster/messages.hpp"
#include "store/reader.hpp"

/// A result file has a record of each launch, which is one call of `run` or `decide` that had runs
/// to do.
namespace perfsweep::sweep {

using Launch = nlohmann::ordered_json;

/// The record of a launch that begins now. `libm_hash` is rank 0's.
Launch new_launch(const cluster::Setup& setup, const std::string& libm_hash,
                  const std::string& command);
std::string to_row(const Launch& launch);

/// Oldest first, without any that is damaged.
std::vector<Launch> launches_of(const store::ResultReader& file);
/// The text under `key` in the first launch that has one, or else empty.
std::string first_recorded(const store::ResultReader& file, const char* key);
std::optional<Target> first_kernel(const store::ResultReader& file);
/// The revision of the arithmetic in the first launch with a SIMD kernel.
std::optional<int> first_arithmetic(const store::ResultReader& file);

/// Whether a plug-in with this hash began the file, or was let in with `--same-plugin`.
bool knows_plugin(const store::ResultReader& file, const std::string& hash);

}  // namespace perfsweep::sweep
