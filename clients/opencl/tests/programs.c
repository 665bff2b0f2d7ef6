// Programs and kernels.
#include <unistd.h>

#include "support.h"

static const char STORE[] = "kernel void store(global int* v) { v[0] = VALUE; }";

// What the program's kernel `store` leaves in its buffer.
static int stored_by(cl_program program) {
  cl_kernel kernel;
  OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
  cl_mem buffer = counting_buffer(1);
  SET(kernel, 0, buffer);
  OK(launch(queue, kernel, 1, NULL, NULL));
  int value = int_at(buffer, 0);
  RELEASE(kernel, buffer);
  return value;
}

// Releases the program, and gives a new one from its binary.
static cl_program through_binary(cl_program program) {
  size_t size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  unsigned char* binary = malloc(size);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  const unsigned char** list = (const unsigned char**)&binary;
  cl_int status;
  REFUSED(CL_INVALID_BINARY, clCreateProgramWithBinary, context, 1, &device, SIZES(size - 1), list,
          &status);
  EQUAL(status, CL_INVALID_BINARY);
  cl_program loaded = MAKE(clCreateProgramWithBinary, context, 1, &device, &size, list, NULL);
  free(binary);
  RELEASE(program);
  return loaded;
}

static void note_build_status(cl_program program, void* status) {
  *(cl_int*)status =
      INFO(cl_build_status, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS);
}

TEST(a_program_fails_is_rebuilt_and_survives_as_a_binary) {
  cl_program program = program_of(context, STORE);
  cl_int told = CL_BUILD_NONE;
  EQUAL(clBuildProgram(program, 1, &device, NULL, note_build_status, &told),
        CL_BUILD_PROGRAM_FAILURE);
  EQUAL(told, CL_BUILD_ERROR);
  CHECK(strstr(TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG), "VALUE"));
  REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "store");
  EQUAL(clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL), CL_INVALID_BUILD_OPTIONS);

  OK(clBuildProgram(program, 0, NULL, "-D VALUE=6", note_build_status, &told));
  EQUAL(told, CL_BUILD_SUCCESS);
  EQUAL(strcmp(TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "store"), 0);
  REFUSED(CL_INVALID_KERNEL_NAME, clCreateKernel, program, "other");
  cl_kernel attached = MAKE(clCreateKernel, program, "store");
  EQUAL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
  EQUAL(clGetKernelArgInfo(attached, 0, CL_KERNEL_ARG_NAME, 0, NULL, NULL),
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  RELEASE(attached);

  program = through_binary(program);
  OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  EQUAL(stored_by(program), 6);
  RELEASE(program);
}

// driver_tests.py writes these files.
TEST(includes_name_the_clients_files) {
  const char* parts[] = {
      "\xEF\xBB\xBF// caf\xE9\r\n  #  include <outer.h> // near\r\n#include CHOSEN\r\n"
      "#if 0\n#include \"missing.h\"\n#endif\n#define VALUE (OUTER + CHOICE)\n",
      STORE};
  cl_program program = MAKE(clCreateProgramWithSource, context, 2, parts, SIZES(0, sizeof STORE));
  OK(clBuildProgram(program, 0, NULL, "-I \"with space\" -Inone -D CHOSEN=<deep/choice.h>", NULL,
                    NULL));
  EQUAL(stored_by(program), 321);

  cl_program broken = program_of(context, "#include \"broken.h\"");
  EQUAL(clBuildProgram(broken, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
  CHECK(strstr(TEXT(clGetProgramBuildInfo, broken, device, CL_PROGRAM_BUILD_LOG), "broken.h:2"));
  RELEASE(program, broken);
}

TEST(options_give_folders_and_characters) {
  const char* parts[] = {
      "#define LATER NAME(FOLDER/deep/choice.h)\n#include NAME(BESIDE/outer.h)\n#include LATER\n"
      "#define VALUE (INNER + CHOICE + SPACE + NEWLINE)\n",
      STORE};
  cl_program program = MAKE(clCreateProgramWithSource, context, 2, parts, NULL);
  char folder[1024], options[2048];
  CHECK(getcwd(folder, sizeof folder));
  snprintf(options, sizeof options,
           "-D QUOTE(x)=#x -D NAME(x)=QUOTE(x) -D 'BESIDE=%s/beside' '-DFOLDER=with space' "
           "-DSPACE=' ' -D NEWLINE='\\n'",
           folder);
  OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
  EQUAL(stored_by(program), 20 + 1 + ' ' + '\n');
  RELEASE(program);
}

TEST(objects_and_libraries_are_linked) {
  cl_program header = program_of(context, "int seven(void);\n#define VALUE seven()\n");
  const char *parts[] = {"#include \"lib/seven.h\"\n", STORE}, *name = "lib/seven.h";
  cl_program caller = MAKE(clCreateProgramWithSource, context, 2, parts, NULL);
  cl_program callee = program_of(context, "int seven(void) { return SEVEN; }");
  REFUSED(CL_INVALID_OPERATION, clLinkProgram, context, 0, NULL, NULL, 1, &callee, NULL, NULL);
  OK(clCompileProgram(caller, 0, NULL, NULL, 1, &header, &name, NULL, NULL));
  EQUAL(clCompileProgram(callee, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL),
        CL_COMPILE_PROGRAM_FAILURE);
  OK(clCompileProgram(callee, 0, NULL, "-DSEVEN=7", 0, NULL, NULL, NULL, NULL));
  cl_program library = through_binary(
      MAKE(clLinkProgram, context, 0, NULL, "-create-library", 1, &callee, NULL, NULL));
  EQUAL(
      INFO(cl_program_binary_type, clGetProgramBuildInfo, library, device, CL_PROGRAM_BINARY_TYPE),
      CL_PROGRAM_BINARY_TYPE_LIBRARY);
  cl_program inputs[] = {caller, library};
  cl_program linked = MAKE(clLinkProgram, context, 0, NULL, NULL, 2, inputs, NULL, NULL);
  EQUAL(stored_by(linked), 7);

  cl_int status;
  cl_program unresolved = clLinkProgram(context, 0, NULL, NULL, 1, &caller, NULL, NULL, &status);
  EQUAL(status, CL_LINK_PROGRAM_FAILURE);
  CHECK(*TEXT(clGetProgramBuildInfo, unresolved, device, CL_PROGRAM_BUILD_LOG));
  RELEASE(header, caller, callee, library, linked, unresolved);
}

TEST(a_kernel_takes_null_local_memory_structs_and_vectors) {
  struct {
    cl_char tag;
    cl_float weight;
    cl_long id;
  } item = {1, 20, 300};
  cl_int3 triple = {{1, 2, 3}};
  cl_mem out = counting_buffer(6);
  cl_kernel kernel = kernel_named("take");
  EQUAL(strcmp(TEXT(clGetKernelArgInfo, kernel, 3, CL_KERNEL_ARG_NAME), "item"), 0);
  EQUAL(INFO(cl_uint, clGetKernelArgInfo, kernel, 2, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
        CL_KERNEL_ARG_ADDRESS_LOCAL);
  SET(kernel, 0, out);
  OK(clSetKernelArg(kernel, 1, sizeof(cl_mem), NULL));
  OK(clSetKernelArg(kernel, 2, 64, NULL));
  SET(kernel, 3, item);
  EQUAL(launch(queue, kernel, 1, NULL, NULL), CL_INVALID_KERNEL_ARGS);
  SET(kernel, 4, triple);
  CHECK(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE) >= 64);
  cl_kernel clone = MAKE(clCloneKernel, kernel);
  OK(launch(queue, clone, 1, NULL, NULL));
  EQUAL(int_at(out, 0), -1);
  EQUAL(int_at(out, 2), 321);
  EQUAL(int_at(out, 4), 3);

  EQUAL(clSetKernelArg(kernel, 5, 4, &item), CL_INVALID_ARG_INDEX);
  EQUAL(clSetKernelArg(kernel, 3, sizeof item - 1, &item), CL_INVALID_ARG_SIZE);
  EQUAL(clSetKernelArg(kernel, 2, 4, &item), CL_INVALID_ARG_VALUE);
  EQUAL(clSetKernelArg(kernel, 0, sizeof item.id, &item.id), CL_INVALID_MEM_OBJECT);
  OK(clSetKernelArg(kernel, 2, 1 << 30, NULL));
  EQUAL(launch(queue, kernel, 1, NULL, NULL), CL_OUT_OF_RESOURCES);
  RELEASE(out);
  UNTIL(launch(queue, kernel, 1, NULL, NULL) == CL_INVALID_KERNEL_ARGS);
  RELEASE(kernel, clone);
}

TEST(ranges_are_checked_when_they_are_enqueued) {
  cl_mem buffer = counting_buffer(8);
  cl_kernel kernel = kernel_named("pairs");
  SET(kernel, 0, buffer);
  const size_t *four = SIZES(4), *two = SIZES(2);
  EQUAL(clEnqueueNDRangeKernel(queue, kernel, 4, NULL, four, two, NO_EVENTS),
        CL_INVALID_WORK_DIMENSION);
  EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, four, four, NO_EVENTS),
        CL_INVALID_WORK_GROUP_SIZE);
  EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(5), two, NO_EVENTS),
        CL_INVALID_WORK_GROUP_SIZE);
  EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, SIZES(SIZE_MAX), four, two, NO_EVENTS),
        CL_INVALID_GLOBAL_OFFSET);
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(0), two, NO_EVENTS));
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, four, four, two, NO_EVENTS));
  EQUAL(int_at(buffer, 3), 3);
  EQUAL(int_at(buffer, 7), 1);
  // With no local size, it is the one that the kernel requires.
  EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(5), NULL, NO_EVENTS),
        CL_INVALID_WORK_GROUP_SIZE);
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(8), NULL, NO_EVENTS));
  EQUAL(int_at(buffer, 7), 3);
  RELEASE(kernel, buffer);
}

TEST(printf_keeps_its_place_in_the_programs_output) {
  cl_kernel kernel = kernel_named("greet");
  SET(kernel, 0, (int){5});
  puts("before");
  OK(launch(queue, kernel, 1, NULL, NULL));
  OK(clFinish(queue));
  puts("after");
  RELEASE(kernel);
}
