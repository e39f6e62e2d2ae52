"""Loads a block with ctypes alone and runs it: host.py LIBRARY OUTPUT_DIR"""

import ctypes
import os
import sys


class Param(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("value", ctypes.c_char_p))


class Request(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_uint32),
        ("output_dir", ctypes.c_char_p),
        ("inputs", ctypes.c_void_p),
        ("input_count", ctypes.c_size_t),
        ("params", ctypes.POINTER(Param)),
        ("param_count", ctypes.c_size_t),
        ("host", ctypes.c_void_p),
    )


class FunctionBlock(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_uint32),
        ("abi_major", ctypes.c_uint16),
        ("abi_minor", ctypes.c_uint16),
        ("describe", ctypes.CFUNCTYPE(ctypes.c_char_p)),
        ("manifest", ctypes.CFUNCTYPE(ctypes.c_char_p)),
        ("run", ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.POINTER(Request))),
        ("get_extension", ctypes.c_void_p),
    )


library = ctypes.CDLL(os.path.abspath(sys.argv[1]))
entry = library.fgdb_function_block_v1
entry.restype = ctypes.POINTER(FunctionBlock)
block = entry().contents
if block.abi_major != 1:
    sys.exit("the block has another ABI")
print(block.describe().decode())

os.makedirs(sys.argv[2], exist_ok=True)
# Multiplying a ctypes type by a length gives an array type.
ParamArray = Param * 1
params = ParamArray(Param(name=b"seed", value=b"42"))
# The fields that are left out are zero: there are no inputs and no host callbacks.
request = Request(
    struct_size=ctypes.sizeof(Request),
    output_dir=sys.argv[2].encode(),
    params=params,
    param_count=len(params),
)
status = block.run(ctypes.byref(request))
if status != 0:
    sys.exit(1)
