/* What the calls that _break_rules.py writes may use. */
#pragma once

#include <mpi-ext.h>
#include <mpi.h>
#include <stddef.h>

/* `grid` has one rank and one dimension. */
extern MPI_Comm grid, inter;
extern MPI_Datatype uncommitted;
extern MPI_File file;
extern MPI_Group group;
extern MPI_Info info;
extern MPI_Request request;
extern MPI_Session session;
extern MPI_Win window;
extern int comm_key, type_key, window_key;
extern MPI_T_enum enumeration;
extern MPI_T_cvar_handle control;
extern MPI_T_pvar_session tool_session;
extern MPI_T_pvar_handle counter;
extern MPI_T_event_registration registration;
extern MPI_T_event_instance event;

/* A call in a grid has a block for each of two neighbours. */
static const int ones[] = {1, 1};
static const MPI_Count large_ones[] = {1, 1};
static const MPI_Datatype types[] = {MPI_INT, MPI_INT};

void never_called(void);
void* fresh_memory(void);
void expect(int wanted, int code, const char* text);
#define EXPECT(wanted, call) expect(wanted, call, #call ", and not " #wanted)

void break_rules(void);
