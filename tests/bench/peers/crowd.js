// The crowd as three.js clones, or as one InstancedMesh2. Either way the figure's three parts are
// merged into one, and each clip's tracks write straight into the bones, with no AnimationMixer.
import { InstancedMesh2 } from "@three.ez/instanced-mesh";
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import { createStage } from "./three_stage.js";
import { spec, uniform } from "./workload.js";

function merged(parts) {
  const geometry = mergeGeometries(parts.map(({ geometry, material }) => {
    const colors = Array(geometry.attributes.position.count).fill(material.color.toArray()).flat();
    return geometry.setAttribute("color", new THREE.Float32BufferAttribute(colors, 3));
  }));
  const mesh = new THREE.SkinnedMesh(geometry, new THREE.MeshLambertMaterial({ vertexColors: true }));
  const { skeleton } = parts[0];
  const figure = new THREE.Group().add(skeleton.bones[0], mesh);
  mesh.bind(skeleton, new THREE.Matrix4());
  mesh.frustumCulled = false;
  return figure;
}

function poser(clip, bones) {
  const tracks = clip.tracks.map((track) => {
    const [name, property] = track.name.split(".");
    return { target: bones.find((bone) => bone.name === name)[property], interpolant: track.createInterpolant() };
  });
  return (second) => {
    for (const { target, interpolant } of tracks) target.fromArray(interpolant.evaluate(second % clip.duration));
  };
}

export async function start(gl, { count, instanced }) {
  const { columns, spacing, eye, target } = spec.crowd;
  const stage = createStage(gl, spec.crowd);
  stage.renderer.sortObjects = false;
  const { scene, animations } = await new GLTFLoader().loadAsync("./figure.glb");
  const figure = merged(scene.getObjectsByProperty("isSkinnedMesh", true));
  const phases = uniform(count, 1, 0, 3), speeds = uniform(count, 2, 0.8, 1.2);
  const clipOf = (i) => Math.floor((i * animations.length) / count);
  const place = (object, i) => object.position.set(
    ((i % columns) - columns / 2) * spacing, 0, -Math.floor(i / columns) * spacing);

  if (!instanced) {
    const clones = Array.from({ length: count }, (_, i) => {
      const copy = stage.add(clone(figure));
      place(copy, i);
      copy.updateMatrix();
      return { copy, pose: poser(animations[clipOf(i)], copy.children[1].skeleton.bones) };
    });
    return (t) => {
      for (let i = 0; i < count; i++) {
        clones[i].pose(phases[i] + speeds[i] * t);
        clones[i].copy.updateMatrixWorld();
      }
      stage.render({ eye, target });
    };
  }

  const { geometry, material, skeleton } = figure.children[1];
  const mesh = stage.add(new InstancedMesh2(geometry, material, { capacity: count, renderer: stage.renderer }));
  mesh.addInstances(count, place);
  mesh.initSkeleton(skeleton);
  mesh.frustumCulled = mesh.perObjectFrustumCulled = mesh.boneTexture.partialUpdate = false;
  const posers = animations.map((clip) => poser(clip, skeleton.bones));
  return (t) => {
    for (let i = 0, last = -1; i < count; i++) {
      const clip = clipOf(i);
      if (clip !== last) for (const bone of skeleton.bones) bone.quaternion.identity();
      posers[(last = clip)](phases[i] + speeds[i] * t);
      mesh.setBonesAt(i);
    }
    stage.render({ eye, target });
  };
}
