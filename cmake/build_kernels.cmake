# Compiles SOURCE into OUT.fatbin, with code for each of ARCHITECTURES and PTX for other GPUs, and
# writes that as the array ARRAY in OUT.cpp.
cmake_minimum_required(VERSION 3.22)

macro(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endmacro()

cmake_path(GET OUT PARENT_PATH folder)
file(MAKE_DIRECTORY ${folder})
cmake_path(GET NVCC PARENT_PATH tools)

list(REMOVE_ITEM INCLUDES "" /usr/include)
list(REMOVE_ITEM DEFINITIONS "")
list(APPEND DEFINITIONS HEDDLE_DEVICE)
if(MODE STREQUAL lockstep)
  list(APPEND DEFINITIONS HEDDLE_LOCKSTEP)
endif()
list(TRANSFORM INCLUDES PREPEND -I)
list(TRANSFORM DEFINITIONS PREPEND -D)

# nvcc only warns of a call to a host function, and then drops the kernel's body. Warning 177 is
# about what only the host uses, and 186 about an operation without arguments.
run(${NVCC} -ccbin ${CXX} -std=c++20 -x cu -ptx -arch=compute_75 --expt-relaxed-constexpr
  -Wno-deprecated-gpu-targets -Werror all-warnings -diag-suppress 177,186
  -Xcompiler -fmacro-prefix-map=${ROOT}/= ${INCLUDES} ${DEFINITIONS}
  -MD -MF ${OUT}.d -MT ${OUT}.cpp ${SOURCE} -o ${OUT}.ptx)

# nvcc 13 refuses targets before Volta, but ptxas still takes PTX that declares one. It then emits
# no YIELD, so a lane that spins never gives way to the rest of its warp.
set(target 75)
if(MODE STREQUAL lockstep)
  set(target 60)
  file(READ ${OUT}.ptx ptx)
  string(REPLACE "\n.target sm_75" "\n.target sm_60" ptx "${ptx}")
  file(WRITE ${OUT}.ptx "${ptx}")
endif()

set(images --image3=kind=ptx,sm=${target},file=${OUT}.ptx)
foreach(sm IN LISTS ARCHITECTURES)
  run(${tools}/ptxas -arch=sm_${sm} ${OUT}.ptx -o ${OUT}.sm_${sm}.cubin)
  list(APPEND images --image3=kind=elf,sm=${sm},file=${OUT}.sm_${sm}.cubin)
endforeach()
run(${tools}/fatbinary --create=${OUT}.fatbin -64 ${images})
run(${tools}/bin2c --type longlong --padd 0,0,0,0,0,0,0,0 --name ${ARRAY} ${OUT}.fatbin OUTPUT_FILE ${OUT}.cpp)
