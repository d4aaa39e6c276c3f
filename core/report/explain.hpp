// Collects what --explain prints: which components ran, and why the others did not.
// Each call searches a list, so record a fact when it first becomes true, and not once per message.
#pragma once

#include <string>
#include <string_view>

namespace tessera::explain {

void used(std::string_view framework, std::string_view component);
void note(std::string_view framework, std::string_view text);
void note(std::string_view framework, std::string_view component, std::string_view text);

// The loader records these two. A framework may give a better reason than "outranked" by calling `lost`.
void opened(std::string_view framework, std::string_view component, int priority);
void lost(std::string_view framework, std::string_view component, std::string_view reason);

// For an error's message: what the component has noted, with semicolons between.
std::string notes_of(std::string_view framework, std::string_view component);

// Rank 0 merges the other ranks' records into its own, and prints them to standard error.
std::string serialise();
void merge(std::string_view serialised);
std::string report();
void print();

void clear();

}  // namespace tessera::explain
