# Cython finds a module's declarations by its name, so NAME.pxd is laid out here as _NAME.pxd in
# the package. One with no .pyx holds only types and inline functions, and is not built.
file(GLOB declarations CONFIGURE_DEPENDS *.pxd)
foreach(path ${declarations})
  get_filename_component(name ${path} NAME)
  configure_file(${path} ${pxd}/sensepipe_plugins/haptics/_${name} COPYONLY)
endforeach()

# Nothing reads errno, and without it a square root is one instruction.
add_compile_options($<$<C_COMPILER_ID:GNU,Clang,AppleClang>:-fno-math-errno>)

foreach(name
    topology bvh colliders                              # built outside the tick
    broadphase sweep inside contacts                    # geometry
    proxy enclosure seams pinch touch                   # the proxy
    matching reshape changes                            # a change of scene
    jacobian passivity fields effects walls safety      # forces
    coupling                                            # things that a physics engine moves
    handoff tick servo)                                 # the loop
  extension(${name} sensepipe_plugins.haptics)
endforeach()
extension(hand sensepipe_plugins.sim)
extension(openhaptics sensepipe_plugins.phantom)
