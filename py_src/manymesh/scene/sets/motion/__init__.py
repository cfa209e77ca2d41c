"""What moves instances beyond their own fields: keyframes, clips and parents."""
